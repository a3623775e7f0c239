#pragma once

// The pictures of a registration's report.

#include <vector>

#include "voxlane/registration.hpp"

namespace voxlane::io {

/// One plane of the fixed scan, hung as by `picture`, in colour.
struct RegistrationView {
  struct Pair {
    Image before;
    Image after;
  };

  Pair edges;  ///< of the moving scan, over the fixed
  Pair checkerboards;
  /// A square grid of the moving scan as it lands on the fixed, over the Jacobian in colour.
  Image deformation;
};

struct RegistrationViews {
  /// Axial, coronal and sagittal at one scale, or the one plane of a 2D scan.
  std::vector<RegistrationView> planes;
  double grid_spacing = 0;  ///< mm
};

RegistrationViews views_of(const Registration& fit, const Context& context);

}  // namespace voxlane::io
