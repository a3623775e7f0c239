#pragma once

// Transforms, each with a plain function in double that does the same.

#include "support/volume.hpp"
#include "voxlane/resample.hpp"

namespace voxlane::test {

using PointMap = std::function<Point(const Point&)>;

struct Mapping {
  Transform transform;
  PointMap apply = std::identity();

  Mapping then(const Mapping& next) const {
    return {transform.then(next.transform),
            [*this, next](const Point& p) { return next.apply(apply(p)); }};
  }
};

/// For a direction whose columns are orthonormal.
Point position_in(const Geometry& grid, const Point& point);

double spline_at(const Volume& volume, const Point& point, int component,
                 Interpolation interpolation, double fill = 0);

Mapping turn_about_the_middle(const Geometry& grid, double degrees, int axis);

Mapping warp_by(const Volume& field, bool is_bspline);

/// The field is float64, so that its rounding does not move a voxel of noise.
Mapping warp_on(const Geometry& grid, bool is_bspline);

}  // namespace voxlane::test
