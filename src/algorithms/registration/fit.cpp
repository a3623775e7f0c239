#include "algorithms/registration/fit.hpp"

#include "algorithms/registration/frame.hpp"
#include "algorithms/registration/linear_model.hpp"
#include "algorithms/registration/spline_model.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/resample.hpp"

namespace voxlane {
namespace {

// In a step.
constexpr double many_samples = 300'000;
constexpr double few_samples = 40'000;

/// A cubic B-spline cannot fold while no control point moves by more than this share of their
/// spacing along any axis: Choi and Lee, Graphical Models 62:411 (2000).
constexpr double gentle_share = 0.4;

/// `field` at the places that `first` leads `grid` to, at most `reach` mm beyond its edge.
Image carried(const Image& field, const Geometry& grid, const Transform& first, double reach) {
  std::array<int64_t, 3> rim{};
  for (int axis = 0; axis < grid.dimension(); ++axis)
    rim[axis] = 1 + static_cast<int64_t>(reach / field.geometry().spacing[axis]);
  return resample(pad(field, {rim, rim}), {.like = grid, .transform = first});
}

}  // namespace

Level Fit::shaded_level(int number, double samples) {
  const Level level = pair_.level(number, samples);
  if (!shading_) return level;
  // While the scans are far apart, a gain would be fitted to the wrong tissue.
  if (number <= 1 && !stages_.empty())
    shading_->refine(pairs(level, shading_->lattice()).evaluate(context_), context_);
  return shading_->applied_to(level, pose_, context_);
}

void Fit::move(TransformModel model, int level, bool precise) {
  const Level matched = shaded_level(level, precise ? many_samples : few_samples);
  const double mm = matched.resolution;
  LinearModel linear({pose_}, model == TransformModel::rigid, pair_.extent);
  climb(linear, matched, {mm / 8, mm / (precise ? 300 : 40), 1e-3}, max_steps_,
        stages_.emplace_back(model, mm), context_);
  Affine change = linear.poses(context_)[0].then(undone(pose_));
  // Steps in float32 have let it drift.
  if (model == TransformModel::rigid) change.matrix = nearest_orthogonal(change.matrix);
  pose_ = change.then(pose_);
}

int Fit::spline_levels() const {
  const double halvings = std::log2(pair_.lengths.width / pair_.lengths.grid_spacing / 4);
  return 1 + static_cast<int>(std::clamp(std::round(halvings), 1.0, 20.0));
}

Level Fit::spline_level(int number) {
  const double points =
      pair_.extent.volume() / std::pow(spline_spacing(number), pair_.extent.dimension());
  return shaded_level(number,
                      std::max({std::ldexp(many_samples, -number), few_samples, 4 * points}));
}

Pace Fit::spline_pace(int number) const {
  const double mm =
      std::ldexp(pair_.lengths.resolution, std::min(number, pair_.lengths.levels - 1));
  return {mm * 0.2, mm * (number > 0 ? 0.04 : 0.01), 2e-3};
}

void Fit::bend_at(int number, const Image& controls, double stiffness) {
  const Level level = spline_level(number);
  SplineModel spline(controls, pose_, stiffness);
  climb(spline, level, spline_pace(number), max_steps_,
        stages_.emplace_back(TransformModel::bspline, level.resolution, spline_spacing(number)),
        context_);
  controls_ = spline.controls().evaluate(context_);
}

void Fit::bend() {
  for (int number = spline_levels() - 1; number >= 0; --number) {
    const Geometry grid = control_grid(Extent::of(pair_.fixed.grid()), spline_spacing(number));
    bend_at(number, controls_ ? subdivided(*controls_, grid) : zero_vectors(grid),
            pair_.lengths.stiffness);
  }
}

void Fit::stiffen(double stiffness) {
  if (controls_) bend_at(0, *controls_, stiffness);
}

Level Fit::through_field(Level level) const {
  const Transform displaced = field_ ? Transform::displacement(*field_) : Transform{};
  level.moving = resample(level.moving, {.like = level.fixed.geometry(),
                                         .transform = displaced.then(as_transform(pose_)),
                                         .value = NAN})
                     .evaluate(context_);
  return level;
}

void Fit::flow() {
  std::optional<Image> sum;
  for (int number = spline_levels() - 1; number >= 0; --number) {
    const Level level = spline_level(number);
    const Geometry& grid = level.fixed.geometry();
    const double spacing = spline_spacing(number);
    const double limit = gentle_share * spacing;
    const Pace pace = spline_pace(number);
    const Geometry points = control_grid(Extent::of(pair_.fixed.grid()), spacing);
    sum = (sum ? subdivided(*sum, points) : zero_vectors(points)).evaluate(context_);
    if (field_) field_ = carried(*field_, grid, {}, 0).evaluate(context_);
    RegistrationStage& stage =
        stages_.emplace_back(TransformModel::diffeomorphic, level.resolution, spacing);
    for (bool goes_on = true; goes_on && (stage.curve.empty() || stage.converged);) {
      SplineModel spline = SplineModel::after(*sum, pair_.lengths.stiffness, limit);
      const double gain = climb(spline, through_field(level), pace, max_steps_, stage, context_);
      const Image controls = spline.controls().evaluate(context_);
      const Image step = displacement_field(Transform::bspline(controls), grid);
      field_ = (field_ ? step + carried(*field_, grid, Transform::displacement(step), limit) : step)
                   .evaluate(context_);
      sum = (*sum + controls).evaluate(context_);
      const Summary moves = summarize(controls, context_);
      goes_on = gain > 5 * pace.tolerance && std::max(moves.max, -moves.min) > 0.5 * limit;
    }
  }
}

Image Fit::pairs(const Level& level, const Geometry& lattice) const {
  if (field_)
    return sample_pairs(level.fixed, through_field(level).moving, lattice, poses_at_rest({{}}));
  return sample_pairs(level.fixed, level.moving, lattice, poses_at_rest({pose_}), controls_);
}

Transform Fit::transform() const {
  const Affine& frame = pair_.fixed.to_patient();
  const Transform linear = as_transform(undone(frame).then(pose_).then(pair_.moving.to_patient()));
  const auto in_patient = [&](const Image& vectors) {
    return vectors_in_patient(vectors, frame).evaluate(context_);
  };
  if (controls_) return Transform::bspline(in_patient(*controls_)).then(linear);
  return field_ ? Transform::displacement(in_patient(*field_)).then(linear) : linear;
}

}  // namespace voxlane
