#include "ops/gvf/multigrid.hpp"

#include <cmath>

#include "ops/gvf/regrid.hpp"
#include "ops/gvf/relaxation.hpp"
#include "ops/numbers.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

/// Undamped, Jacobi's sweeps would leave a chequerboard as it is.
constexpr double jacobi_damping = 0.85;

/// Twice the finest spacing, or as near as whole voxels come. Sweeps smooth only along the finest
/// axes, so coarser ones stay as they are until the others reach them.
Geometry coarser_grid(Geometry grid) {
  double finest = HUGE_VAL;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] > 1) finest = std::min(finest, grid.spacing[axis]);
  }
  for (int axis = 0; axis < 3; ++axis) {
    const auto count = static_cast<double>(grid.size[axis]);
    const double fewer = std::ceil(count * std::clamp(grid.spacing[axis] / finest / 2, 0.5, 1.0));
    grid.size[axis] = static_cast<int64_t>(fewer);
    grid.spacing[axis] *= count / fewer;
  }
  return grid;
}

/// `image` times the share of each voxel's movement that its weight lets through: 1 on flat ground
/// and near 0 on a strong edge. Only that share passes between levels. Otherwise one such edge
/// would pin a whole coarse voxel, and the rounding of its large terms would swamp the correction.
Image free_share(const Image& image, const Image& weights) {
  // How stiffly an endless cubic grid holds one voxel, by Watson's integral.
  const double of_the_grid = laplacian_diagonal(weights.geometry()) / 1.516;
  return image / (1 + weights / of_the_grid);
}

Image jacobi_smoothed(const Image& field, const FlowEquation& equation) {
  const double rate = laplacian_diagonal(field.geometry()) / jacobi_damping;
  return relaxed(field, equation, Relaxation::Kind::jacobi, numbers({rate}, field.type()),
                 Relaxation::most_sweeps);
}

}  // namespace

Multigrid::Multigrid(const Image& weights, Rounds& rounds) : weights_{weights} {
  while (weights_.back().geometry().voxel_count() > 1) {
    const Image& fine = weights_.back();
    weights_.push_back(
        rounds.keep(regridded(free_share(fine, fine), coarser_grid(fine.geometry()))));
  }
}

Image Multigrid::cycle(const Image& source, std::size_t level) const {
  const Image& weights = weights_[level];
  if (level + 1 == weights_.size()) return source / weights;
  const Image field = jacobi_smoothed(0 * source, {weights, source});
  const Image residual = free_share(source - left_side(weights, field), weights);
  const Image coarse = cycle(regridded(residual, weights_[level + 1].geometry()), level + 1);
  const Image correction = free_share(regridded(coarse, field.geometry()), weights);
  return jacobi_smoothed(field + correction, {weights, source});
}

}  // namespace voxlane
