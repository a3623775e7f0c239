#pragma once

#include <array>
#include <memory>

#include "voxlane/export.hpp"
#include "voxlane/geometry.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

struct TransformParts;

/// A map of LPS millimetres. As in ITK, it takes points of the result of `resample` to points of
/// the image that is resampled. It is immutable, and cheap to copy.
class VOXLANE_API Transform {
 public:
  /// The identity.
  Transform();

  /// y = matrix (x - centre) + centre + translation. The matrix is row-major.
  static Transform affine(const std::array<double, 9>& matrix, const Point& translation = {},
                          const Point& centre = {});

  /// y = x + field(x). The field has a component for each of L, P and S, or in 2D for L and P. It
  /// is interpolated linearly, and is 0 beyond its voxels.
  static Transform displacement(const Image& field);

  /// As ITK's cubic BSplineTransform, with a voxel of `coefficients` for each control point.
  static Transform bspline(const Image& coefficients);

  /// This, and then `next`. Throws Error if both have a field or a B-spline.
  Transform then(const Transform& next) const;

  // No move operations: a moved-from transform stays valid.
  Transform(const Transform&) = default;
  Transform& operator=(const Transform&) = default;
  ~Transform() = default;

 private:
  friend struct TransformParts;
  explicit Transform(const TransformParts& parts);

  std::shared_ptr<const TransformParts> parts_;
};

}  // namespace voxlane
