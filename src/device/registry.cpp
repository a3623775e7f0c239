// Finding devices, and choosing one by name.

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "core/check.hpp"
#include "device/device.hpp"

namespace voxlane {

#if !VOXLANE_CUDA
std::vector<Candidate> find_cuda_devices() {
  fail("this build has no CUDA support");
}
#endif

#if !VOXLANE_OPENCL
std::vector<Candidate> find_opencl_devices() {
  fail("this build has no OpenCL support");
}
#endif

namespace {

struct BackEnd {
  std::string_view name;
  std::vector<Candidate> (*find)();
};

constexpr std::array<BackEnd, 3> back_ends{
    {{"cuda", find_cuda_devices}, {"opencl", find_opencl_devices}, {"cpu", find_cpu_devices}}};

/// Looks into a back end only when asked for it, so that work on the CPU never loads a driver.
class Registry {
 public:
  /// Never destroyed: at exit a driver may be gone before the last image is.
  static Registry& instance() {
    static auto* const registry = new Registry;
    return *registry;
  }

  const std::vector<Candidate>& candidates(const BackEnd& back_end) {
    const std::scoped_lock lock(mutex_);
    auto& found = found_[back_end.name];
    if (!found.empty()) return found;
    try {
      found = back_end.find();
    } catch (const Error& error) {
      found = {{{.name = std::string(back_end.name), .description = error.what()}, nullptr}};
    }
    return found;
  }

  Device& open(const Candidate& candidate) {
    const DeviceInfo& info = candidate.info;
    if (!info.available) fail("device {} cannot be used: {}", info.name, info.description);
    const std::scoped_lock lock(mutex_);
    auto& device = opened_[info.name];
    if (!device) device = candidate.open();
    return *device;
  }

 private:
  std::mutex mutex_;
  std::map<std::string_view, std::vector<Candidate>> found_;
  std::map<std::string, std::unique_ptr<Device>> opened_;
};

Device& open_best_device() {
  Registry& registry = Registry::instance();
  for (const BackEnd& back_end : back_ends) {
    for (const Candidate& candidate : registry.candidates(back_end)) {
      if (candidate.info.available && candidate.info.is_gpu) return registry.open(candidate);
    }
  }
  return cpu_device();
}

}  // namespace

Device& open_device(std::string_view name) {
  if (name == "auto") return open_best_device();
  const std::string_view kind = name.substr(0, name.find(':'));
  const auto* back_end = std::ranges::find(back_ends, kind, &BackEnd::name);
  if (back_end == back_ends.end()) {
    fail("unknown device '{}': choose auto, cpu, cuda[:N] or opencl[:N]", name);
  }
  Registry& registry = Registry::instance();
  const auto& candidates = registry.candidates(*back_end);
  const bool none_found = candidates.front().info.name == kind && !candidates.front().open;
  if (name == kind || none_found) return registry.open(candidates.front());

  std::vector<std::string_view> names;
  for (const Candidate& candidate : candidates) {
    if (candidate.info.name == name) return registry.open(candidate);
    names.push_back(candidate.info.name);
  }
  fail("there is no device '{}'; this machine has {}", name, fmt::join(names, ", "));
}

Device& cpu_device() {
  static Device& cpu = open_device("cpu");
  return cpu;
}

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> all;
  for (const BackEnd& back_end : back_ends) {
    for (const Candidate& candidate : Registry::instance().candidates(back_end)) {
      all.push_back(candidate.info);
    }
  }
  std::ranges::stable_sort(all, {}, [](const DeviceInfo& info) {
    return std::pair(!info.available, !info.is_gpu && info.name != "cpu");
  });
  return all;
}

}  // namespace voxlane
