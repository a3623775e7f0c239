#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "device/channel.hpp"
#include "device/device.hpp"
#include "device/kernel.hpp"

namespace voxlane {

/// One argument of a kernel: a buffer, or the bytes of a value.
struct Argument {
  const Buffer* buffer = nullptr;
  std::span<const std::byte> value{};
};

constexpr std::size_t max_arguments = 64;

/// A compiled kernel, ready on its device.
class Program {
 public:
  virtual ~Program() = default;

  /// Queues `groups` work-groups of group_size items.
  virtual void launch(Channel& channel, int64_t groups, std::span<const Argument> arguments) = 0;
  virtual int64_t local_bytes() const = 0;
};

struct GpuTraits {
  /// Multiprocessors.
  int units = 1;
  bool has_float64 = true;
  /// Whether one channel may write a part of a buffer while another uses the rest.
  bool shares_buffers = true;
  /// All that decides a binary besides its source: device, compiler, options.
  std::string compiler;
};

/// A device that runs kernels: what CUDA and OpenCL have in common.
class GpuDevice : public Device {
 public:
  GpuDevice(DeviceInfo info, GpuTraits traits)
      : Device(std::move(info)), traits_(std::move(traits)) {}

  const GpuTraits& traits() const { return traits_; }

  void upload(const void* source, const Buffer& destination) final;
  void download(const Buffer& source, void* destination) final;
  void finish() final { kernel_queue().wait(); }

  /// The channel that operations share.
  virtual Channel& kernel_queue() = 0;

  /// From memory, from the disk cache, or compiled now.
  Program& program(const Kernel& kernel);

  /// Whether all of these bytes are host memory that a Channel can use.
  virtual bool is_pinned(const void* memory, int64_t bytes) = 0;

  /// For one thread's use. It must be idle when it is given back.
  std::unique_ptr<Lane> take_lane();
  void give_back(std::unique_ptr<Lane> lane);

 private:
  virtual std::unique_ptr<Channel> open_channel() = 0;
  virtual std::string compile(const Kernel& kernel) = 0;
  virtual std::unique_ptr<Program> load(const std::string& binary, const Kernel& kernel) = 0;

  std::unique_ptr<Program> build(const Kernel& kernel);

  /// Has its own lock, so that compiling one kernel holds up no other.
  struct Slot {
    std::mutex mutex;
    std::unique_ptr<Program> program;
  };

  GpuTraits traits_;
  std::mutex mutex_;
  std::map<std::string, Slot> programs_;
  std::vector<std::unique_ptr<Lane>> idle_lanes_;
};

/// Throws Error in a process that was forked after the first call: no GPU driver works there, and
/// some hang. Back ends call this before they touch their driver.
void check_not_forked();

}  // namespace voxlane
