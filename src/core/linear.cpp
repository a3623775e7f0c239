#include "core/linear.hpp"

#include <cmath>

namespace voxlane {
namespace {

/// The inverse times the determinant.
Matrix adjugate_of(const Matrix& matrix) {
  const auto at = [&](int row, int column) { return matrix[row % 3 * 3 + column % 3]; };
  Matrix adjugate{};
  for (int i = 0; i < 9; ++i) {
    const int row = i % 3;
    const int column = i / 3;
    adjugate[i] = at(row + 1, column + 1) * at(row + 2, column + 2) -
                  at(row + 1, column + 2) * at(row + 2, column + 1);
  }
  return adjugate;
}

}  // namespace

Point times(const Matrix& matrix, const Point& point) {
  Point product{};
  for (int i = 0; i < 9; ++i) product[i / 3] += matrix[i] * point[i % 3];
  return product;
}

Matrix times(const Matrix& a, const Matrix& b) {
  Matrix product{};
  for (int column = 0; column < 3; ++column) {
    const Point turned = times(a, Point{b[column], b[3 + column], b[6 + column]});
    for (int row = 0; row < 3; ++row) product[3 * row + column] = turned[row];
  }
  return product;
}

double determinant_of(const Matrix& matrix) {
  return times(adjugate_of(matrix), matrix)[0];
}

Point Affine::operator()(const Point& point) const {
  Point moved = times(matrix, point);
  for (int i = 0; i < 3; ++i) moved[i] += offset[i];
  return moved;
}

std::optional<Affine> Affine::inverse() const {
  const double determinant = determinant_of(matrix);
  double volume = 1;
  for (int i = 0; i < 3; ++i) volume *= std::hypot(matrix[i], matrix[3 + i], matrix[6 + i]);
  if (!(std::abs(determinant) > 1e-12 * volume)) return {};
  Affine back{adjugate_of(matrix)};
  for (double& entry : back.matrix) entry /= determinant;
  back.offset = times(back.matrix, Point{-offset[0], -offset[1], -offset[2]});
  return back;
}

Affine index_to_point(const Geometry& geometry) {
  Affine map{geometry.direction, geometry.origin};
  for (int i = 0; i < 9; ++i) map.matrix[i] *= geometry.spacing[i % 3];
  return map;
}

Matrix point_to_index(const Geometry& geometry) {
  Matrix inverse = adjugate_of(geometry.direction);
  const double determinant = determinant_of(geometry.direction);
  for (int i = 0; i < 9; ++i) inverse[i] /= determinant * geometry.spacing[i / 3];
  return inverse;
}

Point index_at(const Geometry& geometry, const Point& point) {
  const auto [x, y, z] = geometry.origin;
  return times(point_to_index(geometry), Point{point[0] - x, point[1] - y, point[2] - z});
}

double voxel_volume(const Geometry& geometry) {
  const auto [x, y, z] = geometry.spacing;
  return geometry.dimension() == 3 ? x * y * z : x * y;
}

}  // namespace voxlane
