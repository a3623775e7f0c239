#include "device/gpu.hpp"

#include "core/check.hpp"
#include "core/stopwatch.hpp"

namespace voxlane {
namespace {

// The twins of the prelude's Grid and Layout.

struct KernelGrid {
  int64_t first_group;
  std::int32_t columns;
  std::int32_t rows;
};

struct KernelLayout {
  int64_t origin, row, slice, plane;
  std::array<std::int32_t, 3> start, end, extent;
};

/// Half a second on a slow GPU. A desktop's watchdog resets the GPU after two.
constexpr int64_t max_launch_cost = 50'000'000'000;

/// Keeps the number of work-items within 32 bits, which some OpenCL drivers need.
constexpr int64_t max_launch_groups = int64_t{1} << 22;

}  // namespace

void Gpu::Arguments::add(const Tile& tile) {
  KernelLayout layout{};
  layout.origin = tile.buffer.offset / size_of(tile.type) + tile.offset_of({0, 0, 0});
  layout.row = tile.row_stride();
  layout.slice = tile.slice_stride();
  layout.plane = tile.box.count();
  for (int axis = 0; axis < 3; ++axis) {
    layout.start[axis] = static_cast<std::int32_t>(tile.box.start[axis]);
    layout.end[axis] = static_cast<std::int32_t>(tile.box.end(axis));
    layout.extent[axis] = static_cast<std::int32_t>(tile.extent[axis]);
  }
  list.push_back({.buffer = &tile.buffer});
  add(layout);
}

void Gpu::Arguments::add(const Buffer& table) {
  ensure(table.offset == 0, "a table must start its buffer");
  list.push_back({.buffer = &table});
}

void Gpu::Arguments::add_bytes(std::span<const std::byte> bytes) {
  list.push_back({.value = values_.emplace_back(bytes.begin(), bytes.end())});
}

void Gpu::dispatch(const Kernel& kernel, const Grid& grid, Arguments& arguments) {
  const Stopwatch compiling;
  Program& program = device_.program(kernel);
  statistics_.compile_seconds += compiling.seconds();

  // Groups are numbered along one axis, since a GPU's other two stop at 65535.
  KernelGrid part{0, static_cast<std::int32_t>(grid.groups[0]),
                  static_cast<std::int32_t>(grid.groups[1])};
  arguments.list.insert(arguments.list.begin(), {.value = std::as_bytes(std::span(&part, 1))});
  const int64_t groups = Box::whole(grid.groups).count();
  const int64_t batch = std::min(std::max<int64_t>(max_launch_cost / grid.group_cost, units()),
                                 max_launch_groups);
  for (; part.first_group < groups; part.first_group += batch) {
    program.launch(std::min(batch, groups - part.first_group), arguments.list);
    ++statistics_.kernel_launches;
  }
}

}  // namespace voxlane
