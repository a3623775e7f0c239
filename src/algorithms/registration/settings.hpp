#pragma once

#include "algorithms/registration/scan.hpp"
#include "voxlane/registration.hpp"

namespace voxlane {

/// Throws Error for what no fit can be made with.
void check_request(const Image& fixed, const Image& moving, const RegistrationOptions& options);

/// Lengths in mm, as given or as they follow from the scans.
struct Lengths {
  Lengths(const RegistrationOptions& options, const Scan& fixed, const Scan& moving);

  /// With those lengths that the model and the metric use.
  RegistrationOptions recorded_in(RegistrationOptions options) const;

  double resolution, grid_spacing, stiffness, window;
  /// Of what both scans can show.
  double width;
  /// In the pyramids.
  int levels;
};

}  // namespace voxlane
