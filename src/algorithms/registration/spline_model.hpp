#pragma once

#include "algorithms/registration/climb.hpp"

namespace voxlane {

/// Control points whose B-spline spans `extent`. Its knots lie at multiples of `spacing`.
Geometry control_grid(const Extent& extent, double spacing);

/// A spline that moves nothing.
Image zero_vectors(const Geometry& grid);

/// The same spline on `grid`, whose spacing is half of its own.
Image subdivided(const Image& controls, const Geometry& grid);

/// The gradient of the bending energy per mm³, which is the squared Laplacian of the control
/// points. At the rim it also resists slopes, so the spline levels off beyond the scan.
Image bending_gradient(const Image& controls);

/// A cubic B-spline in the fixed frame, which comes before a pose that stays as it is.
class SplineModel final : public Model {
 public:
  /// No control point moves further than `limit` along any axis.
  SplineModel(const Image& controls, const Affine& pose, double stiffness, double limit = HUGE_VAL);

  Image pairs(const Level& level, const Geometry& lattice) const override;
  void advance(const Image& pairs, const Image& slopes, const Adam& adam) override;
  void compute(const Context& context) override;

  const Image& controls() const { return controls_; }

 private:
  Image controls_, mean_, square_, pose_;
  double stiffness_, limit_;
};

}  // namespace voxlane
