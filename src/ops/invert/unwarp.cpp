#include "ops/invert/unwarp.hpp"

#include <algorithm>

#include "core/grid.hpp"

namespace voxlane {

template <class Real>
WarpSearch<Real>::WarpSearch(const TransformParts::Warp& warp, double voxel) {
  const Geometry& grid = warp.field.geometry();
  const auto real = [](auto value) { return static_cast<Real>(value); };
  std::ranges::transform(point_to_index(grid), to_index.begin(), real);
  std::ranges::transform(index_to_point(grid).matrix, to_move.begin(), real);
  constexpr bool is_float = sizeof(Real) == 4;
  precision = real(is_float ? 2e-6 : 1e-13);
  // A position is rounded within its cell, which may be far larger than the voxel.
  const double cell =
      *std::max_element(grid.spacing.begin(), grid.spacing.begin() + grid.dimension());
  tolerance = real((is_float ? 1e-4 : 1e-11) * voxel + precision * cell);
  const TransformParts::Domain domain = warp.domain();
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t margin = warp.is_bspline && axis < grid.dimension() ? 1 : 0;
    first[axis] = real(margin);
    last[axis] = real(grid.size[axis] - 1 - margin);
    last_cell[axis] = std::max(first[axis], last[axis] - 1);
    lowest[axis] = real(domain.lowest[axis]);
    beyond[axis] = real(domain.beyond[axis]);
    slack[axis] = real(8 * tolerance / grid.spacing[axis]);
  }
}

template struct WarpSearch<float>;
template struct WarpSearch<double>;

void Unwarp::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  // A compact warp reads few cells, and its voxels take about as many rounds as each other.
  const Index block{8, output.extent[2] > 1 ? 8 : 32, output.extent[2] > 1 ? 4 : 1};
  gpu.launch(Kernel("ops/invert/unwarp.cl", "unwarp")
                 .define("Position", PixelType::float64)
                 .define("TAPS", is_bspline ? 4 : 2)
                 .define("COMPONENTS", inputs[0].components)
                 .define("MAX_ROUNDS", max_search_rounds)
                 .define("STEPS_FROM_MIDDLE", steps_from_middle)
                 .define("LEAST_STEP_DIVISOR", least_step_divisor)
                 .define("MAX_STEP_FACTOR", max_step_factor)
                 .groups_per_unit(2),
             {output.box.block_counts(block), is_bspline ? 1 << 22 : 1 << 20}, inputs[0], output,
             inputs.back(), static_cast<int>(inputs.size() > 1), static_cast<int>(block[1]),
             of_index, of_displacement, of_move, search);
}

}  // namespace voxlane
