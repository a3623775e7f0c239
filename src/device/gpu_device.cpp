#include "device/gpu_device.hpp"

#include "core/check.hpp"
#include "device/bad_kernel.hpp"
#include "device/kernel_cache.hpp"

namespace voxlane {

void GpuDevice::upload(const void* source, const Buffer& destination) {
  kernel_queue().upload(source, destination);
  finish();
}

void GpuDevice::download(const Buffer& source, void* destination) {
  kernel_queue().download(source, destination);
  finish();
}

Program& GpuDevice::program(const Kernel& kernel) {
  std::unique_lock all_slots(mutex_);
  Slot& slot = programs_[kernel.key()];
  all_slots.unlock();

  const std::scoped_lock lock(slot.mutex);
  if (!slot.program) slot.program = build(kernel);
  return *slot.program;
}

std::unique_ptr<Program> GpuDevice::build(const Kernel& kernel) {
  if (kernel.uses_float64() && !traits_.has_float64) {
    fail("{} has no float64 arithmetic, which this work needs; use device cpu", info().name);
  }
  const std::string key = traits_.compiler + '\n' + kernel.source();
  const KernelCache cache;
  std::unique_ptr<Program> program;
  try {
    if (const auto binary = cache.find(key)) program = load(*binary, kernel);
  } catch (const std::exception&) {
    // A driver may refuse what another build of it compiled. Any other fault comes again below.
  }
  if (!program) {
    const std::string binary = compile(kernel);
    cache.store(key, binary);
    program = load(binary, kernel);
  }
  // NVIDIA's OpenCL adds a few bytes of its own, and has room for them.
  constexpr int driver_bytes = 64;
  if (program->local_bytes() > max_local_bytes + driver_bytes) {
    fail<BadKernel>("a kernel needs {} bytes of local memory, and may have {}",
                    program->local_bytes(), max_local_bytes);
  }
  return program;
}

std::unique_ptr<Lane> GpuDevice::take_lane() {
  std::unique_lock lock(mutex_);
  if (idle_lanes_.empty()) {
    lock.unlock();
    return std::make_unique<Lane>(open_channel());
  }
  std::unique_ptr<Lane> lane = std::move(idle_lanes_.back());
  idle_lanes_.pop_back();
  return lane;
}

void GpuDevice::give_back(std::unique_ptr<Lane> lane) {
  const std::scoped_lock lock(mutex_);
  idle_lanes_.push_back(std::move(lane));
}

void check_not_forked() {
  static const int64_t first_process = os::process_id();
  if (os::process_id() != first_process) {
    fail("GPU drivers do not survive a fork; start a new process, or use device cpu in this one");
  }
}

}  // namespace voxlane
