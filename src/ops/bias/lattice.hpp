#pragma once

// Where the samples and the control points of a bias field lie.

#include <array>
#include <vector>

#include "core/box.hpp"

namespace voxlane::bias {

/// Bounds on one axis, which let a group keep its work in local memory.
constexpr int most_spans = 32;
constexpr int most_controls = most_spans + 3;
constexpr int most_samples = 256;

/// Between the centres of the first voxel and the last, in mm.
double longest_side(const Geometry& grid);

/// Sample i of an axis is voxel first + i * step.
struct Sampling {
  Sampling(const Geometry& grid, double grid_spacing);

  Index first{}, step{}, size{};
};

/// The control points of a cubic B-spline. Along an axis, voxel i lies at start + i * rate, and
/// control point c at c - 1.
struct Lattice {
  Index size{};
  std::array<double, 3> start{}, rate{};
  /// Control point c lies where the level before has (c + shift) / 2.
  Index shift{};
};

/// From one span that is centred on the image and covers it, by halves to `grid_spacing`.
std::vector<Lattice> lattices_over(const Geometry& grid, double grid_spacing);

/// The weights of the four control points around a place, which is `t` into its span.
template <class Real>
std::array<Real, 4> cubic_weights(Real t) {
  const Real s = 1 - t;
  return {s * s * s / 6, (t * t * (3 * t - 6) + 4) / 6, (s * s * (3 * s - 6) + 4) / 6,
          t * t * t / 6};
}

}  // namespace voxlane::bias
