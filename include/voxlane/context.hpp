#pragma once

#include <cstdint>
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
  /// The most bytes that one evaluation may hold on the device; 0 for no limit.
  std::int64_t memory = 0;
  /// CPU threads; 0 for one on each core.
  int threads = 0;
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

 private:
  friend class Runner;
  explicit Context(std::shared_ptr<Runner> runner) : runner_(std::move(runner)) {}

  std::shared_ptr<Runner> runner_;
};

}  // namespace voxlane
