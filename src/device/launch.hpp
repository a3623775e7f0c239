#pragma once

#include <array>
#include <span>
#include <type_traits>
#include <vector>

#include "device/gpu_device.hpp"

namespace voxlane {

/// The twin of the prelude's Int3.
using KernelInt3 = std::array<std::int32_t, 3>;

inline KernelInt3 as_int3(const Index& index) {
  return {static_cast<std::int32_t>(index[0]), static_cast<std::int32_t>(index[1]),
          static_cast<std::int32_t>(index[2])};
}

/// The work-groups of one launch.
struct Grid {
  Index groups;
  /// Roughly how many operations one group does. Long launches are split by it.
  int64_t group_cost = 1 << 16;
};

/// A kernel with its hooks and its arguments. Once loaded, it can be queued again and again with no
/// allocation.
class Launch {
 public:
  /// The kernel receives the prelude's TILES, and then for each of `args`:
  ///   a Tile: a pointer and a Layout
  ///   a Buffer from Gpu::table: a pointer
  ///   a vector: its elements as one struct
  ///   anything else: the value
  /// Tiles and buffers must outlive the launch.
  template <class... Args>
  Launch(const Kernel& kernel, const Grid& grid, const Tile& input, const Tile& output,
         const Args&... args)
      : kernel_(kernel), grid_(grid) {
    add_tiles(input, output);
    (add(args), ...);
  }

  Launch(Launch&&) = default;
  Launch& operator=(Launch&&) = default;
  ~Launch() = default;

  /// Compiles the kernel, or finds it.
  void load(GpuDevice& device);

  /// Gives the number of parts in which it was queued.
  int64_t queue(Channel& channel);

  /// The same, with another value for the last argument.
  template <class T>
  int64_t queue(Channel& channel, const T& last) {
    ensure(values_.back().size() == sizeof last, "an argument changes its type");
    std::ranges::copy(std::as_bytes(std::span(&last, 1)), values_.back().begin());
    return queue(channel);
  }

 private:
  void add_tiles(const Tile& input, const Tile& output);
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

  void add_layout(const Tile& tile);
  void add_bytes(std::span<const std::byte> bytes);

  Kernel kernel_;
  Grid grid_;
  std::vector<Argument> arguments_;
  int64_t largest_offset_ = 0;
  std::vector<Tile> hook_tiles_;
  std::vector<std::vector<std::byte>> values_;
  Program* program_ = nullptr;
  int units_ = 1;
};

}  // namespace voxlane
