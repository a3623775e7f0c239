#include "ops/resample/transform.hpp"

#include "ops/arguments.hpp"

namespace voxlane {
namespace {

void check_field(std::string_view name, const Image& field) {
  if (field.components() == 3 || field.components() == field.geometry().dimension()) return;
  fail("{}: a {}D field has {} components, and this image has {}", name,
       field.geometry().dimension(), field.geometry().dimension() == 2 ? "2 or 3" : "3",
       field.components());
}

}  // namespace

Transform::Transform() : Transform(TransformParts{}) {}

Transform::Transform(const TransformParts& parts)
    : parts_(std::make_shared<TransformParts>(parts)) {}

Transform Transform::affine(const std::array<double, 9>& matrix, const Point& translation,
                            const Point& centre) {
  Affine map{matrix};
  for (int i = 0; i < 3; ++i) map.offset[i] = translation[i] + centre[i];
  for (int i = 0; i < 9; ++i) {
    check_finite("affine", "the matrix", matrix[i]);
    map.offset[i / 3] -= matrix[i] * centre[i % 3];
  }
  for (const double offset : map.offset)
    check_finite("affine", "the translation and the centre", offset);
  return Transform({.after = map});
}

Transform Transform::displacement(const Image& field) {
  check_field("displacement", field);
  return Transform({.field = field});
}

Transform Transform::bspline(const Image& coefficients) {
  check_field("bspline", coefficients);
  const Geometry& grid = coefficients.geometry();
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    if (grid.size[axis] >= 4) continue;
    fail("bspline: each axis needs 4 control points, and there are {}", fmt::join(grid.size, "x"));
  }
  return Transform({.field = coefficients, .is_bspline = true});
}

Transform Transform::then(const Transform& next) const {
  if (!next.parts_->field) {
    TransformParts parts = *parts_;
    parts.after = parts.after.then(next.parts_->after);
    return Transform(parts);
  }
  if (parts_->field) fail("a transform can hold only one displacement field or B-spline");
  TransformParts parts = *next.parts_;
  parts.before = parts_->after.then(parts.before);
  return Transform(parts);
}

}  // namespace voxlane
