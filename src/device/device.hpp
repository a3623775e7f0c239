#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <string_view>
#include <vector>

#include "core/os.hpp"
#include "device/memory_pool.hpp"
#include "device/tile.hpp"
#include "voxlane/context.hpp"

namespace voxlane {

/// A processor and its memory. Any thread may make any call. Work runs in the order in which it
/// was queued, so a buffer may be released, and reused, as soon as its last use is queued.
class Device {
 public:
  explicit Device(DeviceInfo info) : info_(std::move(info)), pool_(*this) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  const DeviceInfo& info() const { return info_; }
  MemoryPool& pool() { return pool_; }

  /// Fresh memory, which is freed with its last owner. Throws OutOfMemory.
  virtual std::shared_ptr<void> allocate(int64_t bytes) = 0;

  /// Host memory that transfers can reach with no copy. Throws OutOfMemory.
  virtual std::shared_ptr<void> allocate_pinned(int64_t bytes) = 0;

  /// What new buffers may take now, in all and each.
  virtual int64_t free_bytes() = 0;
  virtual int64_t largest_buffer() const { return std::numeric_limits<int64_t>::max(); }

  /// For a few bytes, in order with the kernels. Both return once the host memory may be reused.
  virtual void upload(const void* source, const Buffer& destination) = 0;
  virtual void download(const Buffer& source, void* destination) = 0;

  /// Waits for all queued work, and throws if any failed.
  virtual void finish() = 0;

  // For memory that is shared with other libraries.
  virtual bool has_addresses() const { return true; }
  virtual void* cuda_stream() { return nullptr; }
  virtual void finish_with_others() { finish(); }

 private:
  DeviceInfo info_;
  MemoryPool pool_;
};

/// A device that a back end has found. Opening one can take a good part of a second.
struct Candidate {
  DeviceInfo info;
  std::function<std::unique_ptr<Device>()> open;
};

/// Each throws Error, with the reason, if the back end has no device.
std::vector<Candidate> find_cpu_devices();
std::vector<Candidate> find_cuda_devices();
std::vector<Candidate> find_opencl_devices();

/// Opens "auto", "cpu", "cuda:1" and so on, or throws Error. Devices live as long as the process.
Device& open_device(std::string_view name);

Device& cpu_device();

}  // namespace voxlane
