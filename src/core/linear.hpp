#pragma once

// The little linear algebra that geometry needs. Sums run in ITK's order, so that a position on the
// edge between two voxels is rounded as there.

#include <array>
#include <optional>

#include "voxlane/geometry.hpp"

namespace voxlane {

/// Row-major.
using Matrix = std::array<double, 9>;

constexpr Matrix identity_matrix{1, 0, 0, 0, 1, 0, 0, 0, 1};

Point times(const Matrix& matrix, const Point& point);
Matrix times(const Matrix& a, const Matrix& b);

double determinant_of(const Matrix& matrix);

/// y = matrix x + offset.
struct Affine {
  Matrix matrix = identity_matrix;
  Point offset{};

  Point operator()(const Point& point) const;
  Affine then(const Affine& next) const { return {times(next.matrix, matrix), next(offset)}; }
  /// Nothing, if the matrix is singular or all but so.
  std::optional<Affine> inverse() const;
  bool operator==(const Affine&) const = default;
};

/// From an index to LPS millimetres.
Affine index_to_point(const Geometry& geometry);

/// From a difference of points to one of indices.
Matrix point_to_index(const Geometry& geometry);

/// The index at a point, with its fractions.
Point index_at(const Geometry& geometry, const Point& point);

/// In mm³, or mm² in 2D.
double voxel_volume(const Geometry& geometry);

}  // namespace voxlane
