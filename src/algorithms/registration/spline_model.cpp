#include "algorithms/registration/spline_model.hpp"

#include "ops/matching/pairs.hpp"
#include "ops/matching/pose.hpp"
#include "ops/matching/pull.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/resample.hpp"

namespace voxlane {

Geometry control_grid(const Extent& extent, double spacing) {
  Geometry grid;
  for (int axis = 0; axis < extent.dimension(); ++axis) {
    const double first = std::floor(extent.low[axis] / spacing) - 1;
    grid.size[axis] = std::llround(std::ceil(extent.high[axis] / spacing) - first) + 2;
    grid.spacing[axis] = spacing;
    grid.origin[axis] = first * spacing;
  }
  return grid;
}

Image zero_vectors(const Geometry& grid) {
  return {std::vector<float>(3 * grid.voxel_count()), grid, 3};
}

Image subdivided(const Image& controls, const Geometry& grid) {
  // Linear interpolation and these weights make the subdivision's 1, 4, 6, 4, 1.
  const std::vector weights{0.25, 0.5, 0.25};
  Geometry wider = grid;
  Index rim{};
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    rim[axis] = 1;
    wider.size[axis] += 2;
    wider.origin[axis] -= grid.spacing[axis];
  }
  const Image smooth =
      convolve_separable(resample(controls, {.like = wider}),
                         {weights, weights, rim[2] ? weights : std::vector<double>{}});
  return with_geometry(crop(smooth, {rim, grid.size}), grid);
}

Image penalty_gradient(const Image& controls, double stiffness) {
  return 2 * laplacian(stiffness * stiffness * laplacian(controls) - spline_tension * controls);
}

SplineModel::SplineModel(const Image& controls, const Affine& pose, double stiffness)
    : controls_(controls),
      mean_(0 * controls),
      square_(mean_),
      pose_(poses_at_rest({pose})),
      stiffness_(stiffness) {}

SplineModel SplineModel::after(const Image& earlier, double stiffness, double limit) {
  SplineModel further(zero_vectors(earlier.geometry()), {}, stiffness);
  further.earlier_ = earlier;
  further.limit_ = limit;
  return further;
}

Image SplineModel::pairs(const Level& level, const Geometry& lattice) const {
  return sample_pairs(level.fixed, level.moving, lattice, pose_, controls_);
}

void SplineModel::advance(const Image& pairs, const Image& slopes, const Adam& adam) {
  const Geometry& grid = controls_.geometry();
  const Image whole = earlier_ ? *earlier_ + controls_ : controls_;
  const Image gradient = pull_on_controls(pairs, slopes, grid) *
                             (voxel_volume(pairs.geometry()) / voxel_volume(grid)) -
                         penalty_gradient(whole, stiffness_);
  mean_ = adam.keep_mean * mean_ + (1 - adam.keep_mean) * gradient;
  square_ = adam.keep_square * square_ + (1 - adam.keep_square) * gradient * gradient;
  controls_ = clamp(controls_ + adam.rate * mean_ / (square_root(square_) + 1e-3 / grid.spacing[0]),
                    {-limit_, limit_});
}

void SplineModel::compute(const Context& context) {
  const std::vector all = evaluate({controls_, mean_, square_, pose_}, context);
  std::tie(controls_, mean_, square_, pose_) = std::tie(all[0], all[1], all[2], all[3]);
}

}  // namespace voxlane
