#include "ops/gvf/regrid.hpp"

#include <cmath>

#include "core/types.hpp"
#include "graph/node.hpp"

namespace voxlane {
namespace {

/// Where `index` on an axis of `count` voxels lies on the same axis cut into `other_count`.
double index_on_other(double index, int64_t count, int64_t other_count) {
  return (index + 0.5) * static_cast<double>(other_count) / static_cast<double>(count) - 0.5;
}

/// The share of a coarse voxel in the value that is interpolated at a fine one.
double interpolation_weight(int64_t fine, int64_t fine_count, int64_t coarse,
                            int64_t coarse_count) {
  const double place =
      std::clamp(index_on_other(static_cast<double>(fine), fine_count, coarse_count), 0.0,
                 static_cast<double>(coarse_count - 1));
  return std::max(1 - std::abs(place - static_cast<double>(coarse)), 0.0);
}

}  // namespace

int Regrid::tap_count(int axis) const {
  if (from_[axis] == to_[axis]) return 1;
  return from_[axis] < to_[axis] ? 2 : most_taps;
}

int64_t Regrid::first_tap(int axis, int64_t index) const {
  const auto voxel_before = [&](int64_t place) {
    const double other = index_on_other(static_cast<double>(place), to_[axis], from_[axis]);
    return static_cast<int64_t>(std::floor(other));
  };
  if (from_[axis] == to_[axis]) return index;
  return std::max<int64_t>(
      from_[axis] < to_[axis] ? voxel_before(index) : voxel_before(index - 1) + 1, 0);
}

double Regrid::weight(int axis, int64_t index, int64_t tap) const {
  const int64_t from = from_[axis];
  const int64_t to = to_[axis];
  if (tap >= from) return 0;
  if (from <= to) return interpolation_weight(index, to, tap, from);
  return interpolation_weight(tap, from, index, to) * static_cast<double>(to) /
         static_cast<double>(from);
}

Box Regrid::input_box(int /*input*/, const Box& output, const Index& extent) const {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t end = first_tap(axis, output.end(axis) - 1) + tap_count(axis);
    box.start[axis] = first_tap(axis, output.start[axis]);
    box.size[axis] = std::min(end, extent[axis]) - box.start[axis];
  }
  return box;
}

void Regrid::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index block{32, group_size / 32, 1};
  const std::vector counts{tap_count(0), tap_count(1), tap_count(2)};
  with_real(output.type, [&]<class Real>(Real) {
    gpu.launch(Kernel("ops/gvf/regrid.cl", "regrid")
                   .define("Real", output.type)
                   .define("TAPS", std::ranges::max(counts))
                   .define("TILE_X", block[0])
                   .groups_per_unit(sizeof(Real) == 4 ? 3 : 2),
               {output.box.block_counts(block)}, inputs[0], output,
               gpu.table(taps_of<Real>(output.box)), counts, output.components);
  });
}

Image regridded(const Image& image, const Geometry& grid) {
  return Node::computing("regrid", {grid, image.type(), image.components()},
                         std::make_unique<Regrid>(image.geometry().size, grid.size), {image});
}

}  // namespace voxlane
