#include "algorithms/registration/spline_model.hpp"

#include "ops/matching/pairs.hpp"
#include "ops/matching/pose.hpp"
#include "ops/matching/pull.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/resample.hpp"

namespace voxlane {
namespace {

/// Too weak to matter where the scans have detail. Without it a slope runs on into the air around a
/// body, until it folds there.
constexpr double spline_tension = 0.02;

}  // namespace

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

SplineModel::SplineModel(const Image& controls, const Affine& pose, double stiffness)
    : state_(controls_at_rest(controls)),
      pose_(poses_at_rest({pose})),
      restraint_{stiffness, spline_tension} {}

SplineModel SplineModel::after(const Image& earlier, double stiffness, double limit) {
  SplineModel further(zero_vectors(earlier.geometry()), {}, stiffness);
  further.restraint_.earlier = earlier;
  further.restraint_.limit = static_cast<float>(limit);
  return further;
}

Image SplineModel::pairs(const Level& level, const Geometry& lattice) const {
  return sample_pairs(level.fixed, level.moving, lattice, pose_, state_);
}

void SplineModel::advance(const Image& pairs, const Image& slopes, const Adam& adam) {
  const Geometry& grid = state_.geometry();
  // Points in the air, which feel next to nothing, stay where they are.
  Adam calm = adam;
  calm.floor = static_cast<float>(1e-3 / grid.spacing[0]);
  state_ = advance_controls(state_, pull_on_controls(pairs, slopes, grid),
                            voxel_volume(pairs.geometry()) / voxel_volume(grid), restraint_, calm);
}

void SplineModel::compute(const Context& context) {
  const std::vector both = evaluate({state_, pose_}, context);
  std::tie(state_, pose_) = std::tie(both[0], both[1]);
}

}  // namespace voxlane
