#pragma once

// Tubes, sheets and blobs; docs/operations.md is the reference.

#include <cstdint>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

struct HessianOptions {
  PerAxis<double> sigma = 1;  ///< mm
  bool recursive = false;     ///< with `recursive_gaussian`, as ITK's
};

/// The second derivatives per mm² of a smoothed scalar image, along its axes: xx, xy, xz, yy, yz
/// and zz, or in 2D xx, xy and yy.
VOXLANE_API Image hessian(const Image& image, const HessianOptions& options = {});

/// In the order of how many directions they extend in.
enum class Structure : std::uint8_t { blob, tube, sheet };

struct ObjectnessOptions {
  Structure structure = Structure::tube;
  bool dark = false;   ///< on a bright ground
  double alpha = 0.5;  ///< lower admits flatter cross-sections
  double beta = 0.5;   ///< higher admits shorter objects
  double gamma = 5;    ///< curvature well below this counts as noise
  bool scaled = true;  ///< times the largest eigenvalue's magnitude
};

/// Frangi's measure from the result of `hessian`, as ITK's HessianToObjectnessMeasureImageFilter.
VOXLANE_API Image objectness(const Image& hessian, const ObjectnessOptions& options = {});

}  // namespace voxlane
