#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "voxlane/export.hpp"

namespace voxlane {

class Runner;

struct DeviceInfo {
  /// What selects it: "cpu", "cuda:0", "opencl:1".
  std::string name;
  /// The model, or why this back end cannot be used.
  std::string description;
  bool available = false;
  bool is_gpu = false;
  std::int64_t memory_bytes = 0;
};

/// Every device, in the order that "auto" prefers them. A back end with no device has one entry
/// that says why.
VOXLANE_API std::vector<DeviceInfo> devices();

struct ContextOptions {
  /// "auto", "cpu", "cuda[:N]" or "opencl[:N]". Empty means VOXLANE_DEVICE, or else "auto".
  std::string device{};
  /// The most bytes that one evaluation may hold on the device; 0 for what the device has free.
  /// Work that needs more runs in tiles, with the same result.
  std::int64_t memory = 0;
  /// CPU threads; 0 for one on each core.
  int threads = 0;
  /// Hears how much of an evaluation is done, from 0 to 1, some twenty times a second or more.
  /// Returning false stops it, and the call that asked for voxels throws Cancelled.
  std::function<bool(double done)> progress{};
  /// Receives each evaluation's plan, as text for people, before it runs.
  std::function<void(const std::string& plan)> explain{};
};

/// Totals over every evaluation in one context.
struct Statistics {
  /// Kernels and transfers, without file I/O and compilation.
  double compute_seconds = 0;
  /// Compiling kernels, or loading them from the disk cache.
  double compile_seconds = 0;
  /// Voxels only: a kernel's parameters do not count.
  std::int64_t uploaded_bytes = 0;
  std::int64_t downloaded_bytes = 0;
  /// On the CPU, parallel passes.
  std::int64_t kernel_launches = 0;
  /// 1 for each evaluation that runs whole.
  std::int64_t tiles = 0;
  /// The most that any one evaluation allocated on the device.
  std::int64_t peak_bytes = 0;
};

/// Where images are computed. Copies share their statistics. Any thread may use any context.
class VOXLANE_API Context {
 public:
  Context() : Context(ContextOptions{}) {}

  /// Throws Error, with the reason, if the device cannot be used.
  explicit Context(const ContextOptions& options);

  const DeviceInfo& device() const;
  int threads() const;
  Statistics statistics() const;

  /// Host memory that this device reaches directly, for an Image or for copy_to. Other memory is
  /// copied through such memory, which takes about twice as long.
  std::shared_ptr<void> allocate_pinned(std::int64_t bytes) const;

 private:
  friend class Runner;
  explicit Context(std::shared_ptr<Runner> runner) : runner_(std::move(runner)) {}

  std::shared_ptr<Runner> runner_;
};

}  // namespace voxlane
