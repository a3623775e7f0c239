#include "device/gpu.hpp"

#include "core/check.hpp"
#include "core/stopwatch.hpp"
#include "device/hook.hpp"

namespace voxlane {
namespace {

// The twins of the prelude's Grid and Layout.

struct KernelGrid {
  std::uint32_t first_group, columns, rows;
};

struct KernelLayout {
  int64_t first, row, slice, plane;
  std::array<std::int32_t, 3> start, end, extent;
};

/// Half a second on a slow GPU. A desktop's watchdog resets the GPU after two.
constexpr int64_t max_launch_cost = 50'000'000'000;

/// Keeps the number of work-items within 32 bits, which some OpenCL drivers need.
constexpr int64_t max_launch_groups = int64_t{1} << 22;

}  // namespace

Gpu::Launch::Launch(const Kernel& plain, const Tile& input, const Tile& output) : kernel(plain) {
  HookCode hooks(input, output);
  kernel.define("In", input.stored_type).define("Out", output.stored_type).add_code(hooks.text);
  add_layout(input);
  add_layout(output);
  hook_tiles_ = std::move(hooks.tiles);
  for (const Tile& tile : hook_tiles_) add(tile);
  if (!hooks.constants.empty()) add(hooks.constants);
}

void Gpu::Launch::add(const Tile& tile) {
  ensure(!tile.hook, "only a kernel's first two tiles have hooks");
  add_layout(tile);
}

void Gpu::Launch::add_layout(const Tile& tile) {
  const int64_t buffer_start = tile.buffer.offset / size_of(tile.stored_type);
  KernelLayout layout{};
  layout.first = buffer_start + tile.offset_of(tile.box.start);
  layout.row = tile.row_stride();
  layout.slice = tile.slice_stride();
  layout.plane = tile.plane_stride();
  for (int axis = 0; axis < 3; ++axis) {
    layout.start[axis] = static_cast<std::int32_t>(tile.box.start[axis]);
    layout.end[axis] = static_cast<std::int32_t>(tile.box.end(axis));
    layout.extent[axis] = static_cast<std::int32_t>(tile.extent[axis]);
  }
  largest_offset = std::max(largest_offset, buffer_start + tile.components * layout.plane);
  arguments.push_back({.buffer = &tile.buffer});
  add(layout);
}

void Gpu::Launch::add(const Buffer& table) {
  ensure(table.offset == 0, "a table must start its buffer");
  arguments.push_back({.buffer = &table});
}

void Gpu::Launch::add_bytes(std::span<const std::byte> bytes) {
  arguments.push_back({.value = values_.emplace_back(bytes.begin(), bytes.end())});
}

Tile Gpu::scratch(PixelType type, const Index& size) {
  const Box box = Box::whole(size);
  return {scratch_.split_off(box.count() * size_of(type)), type, 1, box, size};
}

void Gpu::dispatch(Launch& launch, const Grid& grid) {
  // A 64-bit offset takes five instructions for each load, and a 32-bit one takes two.
  launch.kernel.define("Offset",
                       std::in_range<std::uint32_t>(launch.largest_offset) ? "u32" : "i64");
  const Stopwatch compiling;
  Program& program = device_.program(launch.kernel);
  statistics_.compile_seconds += compiling.seconds();

  // Groups are numbered along one axis, since a GPU's other two stop at 65535.
  KernelGrid part{0, static_cast<std::uint32_t>(grid.groups[0]),
                  static_cast<std::uint32_t>(grid.groups[1])};
  launch.arguments.insert(launch.arguments.begin(), {.value = std::as_bytes(std::span(&part, 1))});
  const int64_t groups = Box::whole(grid.groups).count();
  ensure(std::in_range<std::uint32_t>(groups), "too many groups");
  const int64_t batch =
      std::min(std::max<int64_t>(max_launch_cost / grid.group_cost, units()), max_launch_groups);
  for (int64_t first = 0; first < groups; first += batch) {
    part.first_group = static_cast<std::uint32_t>(first);
    program.launch(std::min(batch, groups - first), launch.arguments);
    ++statistics_.kernel_launches;
  }
}

}  // namespace voxlane
