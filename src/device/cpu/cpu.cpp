#include "device/cpu/cpu.hpp"

#include <hwy/targets.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <cstring>

#include "core/check.hpp"
#include "device/device.hpp"

namespace voxlane {
namespace {

class CpuDevice final : public Device {
 public:
  using Device::Device;

  std::shared_ptr<void> allocate(int64_t bytes) override {
    // The system may grant more than it has, and end the process when the pages are touched.
    void* memory = bytes <= info().memory_bytes ? os::allocate(bytes) : nullptr;
    if (!memory) fail<OutOfMemory>("cpu cannot allocate {} bytes", bytes);
    return {memory, os::release};
  }

  std::shared_ptr<void> allocate_pinned(int64_t bytes) override { return allocate(bytes); }

  // The rest is for the page cache, and for scratch rows and file buffers.
  int64_t free_bytes() override { return os::available_memory() / 4 * 3; }

  void upload(const void* source, const Buffer& destination) override {
    std::memcpy(destination.host(), source, destination.bytes);
  }

  void download(const Buffer& source, void* destination) override {
    std::memcpy(destination, source.host(), source.bytes);
  }

  void finish() override {}
};

}  // namespace

void parallel_blocks(const Box& box, const Index& block,
                     const std::function<void(const Box&)>& body) {
  const int64_t total = Box::whole(box.block_counts(block)).count();
  if (total == 1) return body(box);
  tbb::parallel_for(int64_t{0}, total, [&](int64_t i) { body(box.block_at(i, block)); });
}

Index row_blocks(const Box& box) {
  return box.stretch(1 << 16);
}

void Cpu::for_each_block(const Box& box, const Index& block,
                         const std::function<void(const Box&)>& body) {
  ++statistics_.kernel_launches;
  std::atomic<int64_t> done = 0;
  const auto and_report = [&](const Box& part) {
    body(part);
    on_progress_(static_cast<double>(done += part.count()) / static_cast<double>(box.count()));
  };
  // By reference, so that std::function allocates nothing.
  parallel_blocks(box, block, std::cref(and_report));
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
