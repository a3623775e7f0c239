#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "voxlane/context.hpp"
#include "voxlane/export.hpp"
#include "voxlane/geometry.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

struct TransformParts;

/// A map of LPS millimetres. As in ITK, it takes points of the result of `resample` to points of
/// the image that is resampled. It is immutable, and cheap to copy.
class VOXLANE_API Transform {
 public:
  /// With `vectors`, what `displacement` or `bspline` makes of them. Otherwise y = matrix x +
  /// translation.
  struct Link {
    std::array<double, 9> matrix{1, 0, 0, 0, 1, 0, 0, 0, 1};
    Point translation{};
    std::optional<Image> vectors{};
    bool is_bspline = false;
  };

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

  /// This, and then `next`.
  Transform then(const Transform& next) const;

  /// In the order in which they act, with neighbouring linear ones merged. There is at least one.
  std::vector<Link> links() const;

  // No move operations: a moved-from transform stays valid.
  Transform(const Transform&) = default;
  Transform& operator=(const Transform&) = default;
  ~Transform() = default;

 private:
  friend struct TransformParts;
  explicit Transform(const TransformParts& parts);

  std::shared_ptr<const TransformParts> parts_;
};

/// transform(x) - x at each voxel of `grid`, in float32: along L, P and S, or along L and P for a
/// 2D grid in an axial plane that the transform keeps to.
VOXLANE_API Image displacement_field(const Transform& transform, const Geometry& grid);

/// det(I + du/dx) for a field u of LPS displacements, in physical space: the factor by which
/// volumes grow. At 0 or below, the field folds.
VOXLANE_API Image jacobian_determinant(const Image& field);

/// Whether `jacobian_determinant` finds a fold in a field or a B-spline of the transform.
VOXLANE_API bool folds(const Transform& transform, const Context& context = {});

struct Inverse {
  /// Exact for a linear transform. Otherwise a field on the grid, and then the linear parts'
  /// inverse.
  Transform transform;
  /// On the grid, by how many mm the way back and forth misses each voxel: under a thousandth of a
  /// voxel where the search succeeded. It is NaN where no point maps to the voxel, as happens in
  /// the gap that a field leaves by ending abruptly; `transform` then leads beyond that field.
  Image residual;
};

/// The inverse at each voxel of `grid`, which lies where `transform` leads to. Where the transform
/// `folds` it is one of several. Throws Error if a linear part is singular. Evaluate the residual
/// together with what uses the inverse, or the search is done twice.
VOXLANE_API Inverse invert(const Transform& transform, const Geometry& grid);

/// Where each point goes, as ITK's TransformPoint. It computes at once, in float64.
VOXLANE_API std::vector<Point> transform_points(const Transform& transform,
                                                const std::vector<Point>& points,
                                                const Context& context = {});

/// The points that `transform_points` takes to these; NaN for one where none is found.
VOXLANE_API std::vector<Point> transform_points_back(const Transform& transform,
                                                     const std::vector<Point>& points,
                                                     const Context& context = {});

}  // namespace voxlane
