#pragma once

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

/// Scalar images on the grid of the right-hand side. `lower` does not count at the start of a line,
/// nor `upper` at its end.
struct TridiagonalOptions {
  Image lower;
  Image diagonal;
  Image upper;
  Axis axis = Axis::x;
};

/// Solves lower[i] x[i - 1] + diagonal[i] x[i] + upper[i] x[i + 1] = image[i] on every line along
/// an axis. It does not pivot, so each matrix must be diagonally dominant or positive definite.
VOXLANE_API Image solve_tridiagonal(const Image& image, const TridiagonalOptions& options);

}  // namespace voxlane
