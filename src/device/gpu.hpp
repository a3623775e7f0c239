#pragma once

#include <array>
#include <span>
#include <type_traits>
#include <vector>

#include "device/gpu_device.hpp"

namespace voxlane {

/// The work-groups of one launch.
struct Grid {
  Index groups;
  /// Roughly how many operations one group does. Long launches are split by it.
  int64_t group_cost = 1 << 16;
};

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

  /// Queues a kernel. It receives the prelude's TILES, and then for each of `args`:
  ///   a Tile: a pointer and a Layout
  ///   a Buffer from table(): a pointer
  ///   a vector: its elements as one struct
  ///   anything else: the value
  template <class... Args>
  void launch(const Kernel& kernel, const Grid& grid, const Tile& input, const Tile& output,
              const Args&... args) {
    Launch launch(kernel, input, output);
    (launch.add(args), ...);
    dispatch(launch, grid);
  }

 private:
  /// A kernel with its hooks, and its arguments.
  class Launch {
   public:
    Launch(const Kernel& plain, const Tile& input, const Tile& output);

    void add(const Tile& tile);
    void add(const Buffer& table);

    template <class T>
    void add(const std::vector<T>& values) {
      add_bytes(std::as_bytes(std::span(values)));
    }

    template <class T>
      requires std::is_trivially_copyable_v<T>
    void add(const T& value) {
      add_bytes(std::as_bytes(std::span(&value, 1)));
    }

    Kernel kernel;
    std::vector<Argument> arguments;
    int64_t largest_offset = 0;

   private:
    void add_layout(const Tile& tile);
    void add_bytes(std::span<const std::byte> bytes);

    std::vector<Tile> hook_tiles_;
    std::vector<std::vector<std::byte>> values_;
  };

  void dispatch(Launch& launch, const Grid& grid);

  GpuDevice& device_;
  Statistics& statistics_;
  Buffer scratch_;
};

}  // namespace voxlane
