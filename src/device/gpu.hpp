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
  Gpu(GpuDevice& device, Statistics& statistics) : device_(device), statistics_(statistics) {}

  int units() const { return device_.traits().units; }

  /// A small read-only array for a kernel, such as weights.
  template <class T>
  Buffer table(const std::vector<T>& values) {
    Buffer buffer = device_.pool().take(std::ssize(values) * int64_t{sizeof(T)});
    device_.upload(values.data(), buffer);
    return buffer;
  }

  /// Queues a kernel. It receives a Grid, and then for each argument:
  ///   a Tile, or each of a span of them: a pointer and a Layout
  ///   a Buffer from table(): a pointer
  ///   a vector: its elements as one struct
  ///   anything else: the value
  template <class... Args>
  void launch(const Kernel& kernel, const Grid& grid, const Args&... args) {
    Arguments arguments;
    (arguments.add(args), ...);
    dispatch(kernel, grid, arguments);
  }

 private:
  class Arguments {
   public:
    void add(const Tile& tile);
    void add(const Buffer& table);

    void add(std::span<const Tile> tiles) {
      for (const Tile& tile : tiles) add(tile);
    }

    template <class T>
    void add(const std::vector<T>& values) {
      add_bytes(std::as_bytes(std::span(values)));
    }

    template <class T>
      requires std::is_trivially_copyable_v<T>
    void add(const T& value) {
      add_bytes(std::as_bytes(std::span(&value, 1)));
    }

    std::vector<Argument> list;
    int64_t largest_offset = 0;

   private:
    void add_bytes(std::span<const std::byte> bytes);

    std::vector<std::vector<std::byte>> values_;
  };

  void dispatch(Kernel kernel, const Grid& grid, Arguments& arguments);

  GpuDevice& device_;
  Statistics& statistics_;
};

}  // namespace voxlane
