#include "core/grid.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/check.hpp"

namespace voxlane {

Point Geometry::point_at(const Index& index) const {
  Point point = origin;
  for (int row = 0; row < 3; ++row) {
    for (int axis = 0; axis < 3; ++axis) {
      point[row] += direction[3 * row + axis] * spacing[axis] * static_cast<double>(index[axis]);
    }
  }
  return point;
}

void check_geometry(std::string_view who, const Geometry& geometry, int components) {
  const auto finite = [](double value) { return std::isfinite(value); };
  const auto& [size, spacing, origin, d] = geometry;
  if (components < 1 || components > max_components) {
    fail("{}: a voxel has 1 to {} components, not {}", who, max_components, components);
  }
  double values = components;
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] < 1 || size[axis] > max_axis_size) {
      fail("{}: each axis has 1 to {} voxels, not {}", who, max_axis_size, fmt::join(size, "x"));
    }
    if (!finite(spacing[axis]) || spacing[axis] <= 0) {
      fail("{}: spacing must be positive, not {}", who, fmt::join(spacing, ","));
    }
    values *= static_cast<double>(size[axis]);
  }
  if (values > 0x1p50) fail("{}: {} voxels are too many", who, fmt::join(size, "x"));
  if (!std::ranges::all_of(origin, finite)) {
    fail("{}: the origin must be finite, not {}", who, fmt::join(origin, ","));
  }
  const double determinant = d[0] * (d[4] * d[8] - d[5] * d[7]) -
                             d[1] * (d[3] * d[8] - d[5] * d[6]) +
                             d[2] * (d[3] * d[7] - d[4] * d[6]);
  if (!finite(determinant) || std::abs(determinant) < 1e-6) {
    fail("{}: direction {} does not span three axes", who, fmt::join(d, ","));
  }
}

bool same_grid(const Geometry& a, const Geometry& b) {
  if (a.size != b.size) return false;
  // The grids are affine, so they differ most at a corner.
  const double voxel = *std::min_element(a.spacing.begin(), a.spacing.begin() + a.dimension());
  for (int corner = 0; corner < 8; ++corner) {
    Index index{};
    for (int axis = 0; axis < 3; ++axis) index[axis] = (corner >> axis & 1) * (a.size[axis] - 1);
    const Point p = a.point_at(index);
    const Point q = b.point_at(index);
    if (std::hypot(p[0] - q[0], p[1] - q[1], p[2] - q[2]) > 0.01 * voxel) return false;
  }
  return true;
}

Geometry permute_axes(const Geometry& geometry, const std::array<int, 3>& order) {
  Geometry permuted = geometry;
  for (int axis = 0; axis < 3; ++axis) {
    permuted.size[axis] = geometry.size[order[axis]];
    permuted.spacing[axis] = geometry.spacing[order[axis]];
    for (int row = 0; row < 3; ++row) {
      permuted.direction[3 * row + axis] = geometry.direction[3 * row + order[axis]];
    }
  }
  return permuted;
}

std::string describe(const Geometry& geometry) {
  return fmt::format("size {}, spacing {:g}, origin {:g}, direction {:g}",
                     fmt::join(geometry.size, "x"), fmt::join(geometry.spacing, ","),
                     fmt::join(geometry.origin, ","), fmt::join(geometry.direction, ","));
}

}  // namespace voxlane
