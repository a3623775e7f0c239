#include "ops/resample/transform.hpp"

#include "ops/arguments.hpp"

namespace voxlane {

void check_field(std::string_view name, const Image& field) {
  if (field.components() == 3 || field.components() == field.geometry().dimension()) return;
  fail("{}: a {}D field has {} components, and this image has {}", name,
       field.geometry().dimension(), field.geometry().dimension() == 2 ? "2 or 3" : "3",
       field.components());
}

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
  return Transform({.warps = {{.field = field}}});
}

Transform Transform::bspline(const Image& coefficients) {
  check_field("bspline", coefficients);
  const Geometry& grid = coefficients.geometry();
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    if (grid.size[axis] >= 4) continue;
    fail("bspline: each axis needs 4 control points, and there are {}", fmt::join(grid.size, "x"));
  }
  return Transform({.warps = {{.field = coefficients, .is_bspline = true}}});
}

Transform Transform::then(const Transform& next) const {
  TransformParts parts = *parts_;
  for (TransformParts::Warp warp : next.parts_->warps) {
    warp.before = std::exchange(parts.after, {}).then(warp.before);
    parts.warps.push_back(warp);
  }
  parts.after = parts.after.then(next.parts_->after);
  return Transform(parts);
}

std::vector<Transform::Link> Transform::links() const {
  std::vector<Link> all;
  for (const auto& [before, field, is_bspline] : parts_->warps) {
    if (before != Affine{}) all.push_back({before.matrix, before.offset});
    all.push_back({.vectors = field, .is_bspline = is_bspline});
  }
  const Affine& after = parts_->after;
  if (all.empty() || after != Affine{}) all.push_back({after.matrix, after.offset});
  return all;
}

Affine TransformParts::linear() const {
  Affine map;
  for (const Warp& warp : warps) map = map.then(warp.before);
  return map.then(after);
}

TransformParts::Domain TransformParts::Warp::domain() const {
  const Geometry& grid = field.geometry();
  Domain domain{};
  for (int axis = 0; axis < 3; ++axis) {
    // Both faces of a B-spline's domain count. ITK loses the near one to rounding.
    const double margin = is_bspline && axis < grid.dimension() ? 1 - 1e-9 : -0.5;
    domain.lowest[axis] = margin;
    domain.beyond[axis] = static_cast<double>(grid.size[axis] - 1) - margin;
  }
  return domain;
}

}  // namespace voxlane
