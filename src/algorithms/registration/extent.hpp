#pragma once

#include <algorithm>
#include <cmath>

#include "core/linear.hpp"

namespace voxlane {

/// A box in a frame, in mm. A 2D one has no depth.
struct Extent {
  Point low{}, high{};

  /// To the outer faces of the voxels.
  static Extent of(const Geometry& grid) { return of(grid, {{}, grid.size}); }
  static Extent of(const Geometry& grid, const Region& part) {
    Extent all;
    for (int axis = 0; axis < grid.dimension(); ++axis) {
      all.low[axis] = grid.point_at(part.start)[axis] - grid.spacing[axis] / 2;
      all.high[axis] = all.low[axis] + static_cast<double>(part.size[axis]) * grid.spacing[axis];
    }
    return all;
  }

  int dimension() const { return length(2) > 0 ? 3 : 2; }
  double length(int axis) const { return high[axis] - low[axis]; }
  double volume() const { return length(0) * length(1) * (dimension() == 3 ? length(2) : 1); }
  double diagonal() const { return std::hypot(length(0), length(1), length(2)); }
  Point centre() const {
    return {(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2};
  }

  /// The side of a cube with the same diagonal, which a thin slab does not make small.
  double width() const { return diagonal() / std::sqrt(dimension()); }

  /// The side of each of `count` cubes that fill it.
  double cell_side(double count) const { return std::pow(volume() / count, 1.0 / dimension()); }

  Point corner(int number) const {
    return {(number & 1 ? high : low)[0], (number & 2 ? high : low)[1],
            (number & 4 ? high : low)[2]};
  }

  /// The box around this one's image.
  Extent mapped(const Affine& map) const {
    Extent hull{map(low), map(low)};
    for (int number = 1; number < 8; ++number) {
      const Point point = map(corner(number));
      for (int axis = 0; axis < 3; ++axis) {
        hull.low[axis] = std::min(hull.low[axis], point[axis]);
        hull.high[axis] = std::max(hull.high[axis], point[axis]);
      }
    }
    return hull;
  }

  /// What lies within `margin` of `other`; all of it along an axis where nothing does.
  Extent near(const Extent& other, double margin) const {
    Extent part = *this;
    for (int axis = 0; axis < dimension(); ++axis) {
      const double from = std::max(low[axis], other.low[axis] - margin);
      const double to = std::min(high[axis], other.high[axis] + margin);
      if (from < to) std::tie(part.low[axis], part.high[axis]) = std::pair(from, to);
    }
    return part;
  }
};

}  // namespace voxlane
