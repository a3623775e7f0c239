#include "device/cpu/cpu.hpp"

#include <hwy/targets.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <cstring>

#include "core/check.hpp"
#include "device/device.hpp"

namespace voxlane {
namespace {

void parallel_copy(const void* source, void* destination, int64_t bytes) {
  parallel_blocks(Box::whole({bytes, 1, 1}), {int64_t{4} << 20, 1, 1}, [&](const Box& part) {
    std::memcpy(static_cast<std::byte*>(destination) + part.start[0],
                static_cast<const std::byte*>(source) + part.start[0], part.size[0]);
  });
}

class CpuDevice final : public Device {
 public:
  using Device::Device;

  std::shared_ptr<void> allocate(int64_t bytes) override {
    // The system may grant more than it has, and end the process when the pages are touched.
    void* memory = bytes <= info().memory_bytes ? os::allocate(bytes) : nullptr;
    if (!memory) fail<OutOfMemory>("cpu cannot allocate {} bytes", bytes);
    return {memory, os::release};
  }

  void upload(const void* source, const Buffer& destination) override {
    parallel_copy(source, destination.host(), destination.bytes);
  }

  void download(const Buffer& source, void* destination) override {
    if (source.host() != destination) parallel_copy(source.host(), destination, source.bytes);
  }

  void finish() override {}
};

}  // namespace

void parallel_blocks(const Box& box, const Index& block,
                     const std::function<void(const Box&)>& body) {
  const Index counts = box.block_counts(block);
  const int64_t total = Box::whole(counts).count();
  if (total == 1) return body(box);
  tbb::parallel_for(int64_t{0}, total, [&](int64_t i) {
    body(
        box.block_at({i % counts[0], i / counts[0] % counts[1], i / counts[0] / counts[1]}, block));
  });
}

Index row_blocks(const Box& box) {
  constexpr int64_t voxels = 1 << 16;
  const int64_t width = std::min(box.size[0], voxels);
  const int64_t height = std::min(box.size[1], voxels / width);
  return {width, height, voxels / (width * height)};
}

int Cpu::threads() {
  return tbb::this_task_arena::max_concurrency();
}

std::vector<Candidate> find_cpu_devices() {
  const std::string simd = hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
  const DeviceInfo info{"cpu", fmt::format("{} ({})", os::processor_name(), simd), true, false,
                        os::physical_memory()};
  return {{info, [=] { return std::make_unique<CpuDevice>(info); }}};
}

}  // namespace voxlane
