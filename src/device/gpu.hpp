#pragma once

#include <array>
#include <vector>

#include "device/launch.hpp"

namespace voxlane {

/// What an operation runs on when the device is a CUDA or OpenCL one.
class Gpu {
 public:
  Gpu(GpuDevice& device, Statistics& statistics, Buffer scratch)
      : device_(device), statistics_(statistics), scratch_(std::move(scratch)) {}

  GpuDevice& device() const { return device_; }
  int units() const { return device_.traits().units; }

  /// A small array for a kernel, such as weights.
  template <class T>
  Buffer table(const std::vector<T>& values) {
    Buffer buffer = device_.pool().take(std::ssize(values) * int64_t{sizeof(T)});
    device_.upload(values.data(), buffer);
    return buffer;
  }

  /// Waits for the kernels so far, and fetches a table that they have filled.
  template <class T>
  std::vector<T> read(const Buffer& table) {
    std::vector<T> values(table.bytes / sizeof(T));
    device_.download(table, values.data());
    return values;
  }

  /// The next part of the memory that Op::scratch_bytes asked for, as a tile of `size`. Wider types
  /// must come first.
  Tile scratch(PixelType type, const Index& size);

  /// Queues a kernel, with arguments as Launch takes them.
  template <class... Args>
  void launch(const Kernel& kernel, const Grid& grid, const Tile& input, const Tile& output,
              const Args&... args) {
    run(Launch(kernel, grid, input, output, args...));
  }

  void run(Launch launch);

 private:
  GpuDevice& device_;
  Statistics& statistics_;
  Buffer scratch_;
};

}  // namespace voxlane
