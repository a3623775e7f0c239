#include "device/launch.hpp"

#include "core/check.hpp"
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

void Launch::add_tiles(const Tile& input, const Tile& output) {
  arguments_.emplace_back();  // the grid
  HookCode hooks(input, output);
  kernel_.define("In", input.stored_type).define("Out", output.stored_type).add_code(hooks.text);
  add_layout(input);
  add_layout(output);
  hook_tiles_ = std::move(hooks.tiles);
  for (const Tile& tile : hook_tiles_) add(tile);
  if (!hooks.constants.empty()) add(hooks.constants);
}

void Launch::add(const Tile& tile) {
  ensure(!tile.hook, "only a kernel's first two tiles have hooks");
  add_layout(tile);
}

void Launch::add_layout(const Tile& tile) {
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
  largest_offset_ = std::max(largest_offset_, buffer_start + tile.components * layout.plane);
  arguments_.push_back({.buffer = &tile.buffer});
  add(layout);
}

void Launch::add(const Buffer& table) {
  ensure(table.offset == 0, "a table must start its buffer");
  arguments_.push_back({.buffer = &table});
}

void Launch::add_bytes(std::span<const std::byte> bytes) {
  arguments_.push_back({.value = values_.emplace_back(bytes.begin(), bytes.end())});
}

void Launch::load(GpuDevice& device) {
  ensure(arguments_.size() <= max_arguments, "too many arguments");
  // A 64-bit offset takes five instructions for each load, and a 32-bit one takes two.
  kernel_.define("Offset", std::in_range<std::uint32_t>(largest_offset_) ? "u32" : "i64");
  program_ = &device.program(kernel_);
  units_ = device.traits().units;
}

int64_t Launch::queue(Channel& channel) {
  // Groups are numbered along one axis, since a GPU's other two stop at 65535.
  KernelGrid part{0, static_cast<std::uint32_t>(grid_.groups[0]),
                  static_cast<std::uint32_t>(grid_.groups[1])};
  arguments_.front() = {.value = std::as_bytes(std::span(&part, 1))};
  const int64_t groups = Box::whole(grid_.groups).count();
  ensure(std::in_range<std::uint32_t>(groups), "too many groups");
  const int64_t batch =
      std::min(std::max<int64_t>(max_launch_cost / grid_.group_cost, units_), max_launch_groups);
  for (int64_t first = 0; first < groups; first += batch) {
    part.first_group = static_cast<std::uint32_t>(first);
    program_->launch(channel, std::min(batch, groups - first), arguments_);
  }
  return divide_up(groups, batch);
}

}  // namespace voxlane
