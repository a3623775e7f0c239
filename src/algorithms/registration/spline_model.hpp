#pragma once

#include "algorithms/registration/climb.hpp"
#include "ops/matching/controls.hpp"

namespace voxlane {

/// Control points whose B-spline spans `extent`. Its knots lie at multiples of `spacing`.
Geometry control_grid(const Extent& extent, double spacing);

/// A spline that moves nothing.
Image zero_vectors(const Geometry& grid);

/// The same spline on `grid`, whose spacing is half of its own.
Image subdivided(const Image& controls, const Geometry& grid);

/// A cubic B-spline in the fixed frame, which comes before a pose that stays as it is.
class SplineModel final : public Model {
 public:
  SplineModel(const Image& controls, const Affine& pose, double stiffness);

  /// A further spline, which starts at rest. No control point moves by more than `limit` along any
  /// axis, and the penalty is that of its sum with the `earlier` ones.
  static SplineModel after(const Image& earlier, double stiffness, double limit);

  Image pairs(const Level& level, const Geometry& lattice) const override;
  void advance(const Image& pairs, const Image& slopes, const Adam& adam) override;
  void compute(const Context& context) override;

  Image controls() const { return controls_of(state_); }

 private:
  Image state_, pose_;
  Restraint restraint_;
};

}  // namespace voxlane
