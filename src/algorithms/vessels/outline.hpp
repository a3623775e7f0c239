#pragma once

#include "algorithms/vessels/angiogram.hpp"

namespace voxlane {

/// Where the vessels are. The images are evaluated.
struct Outline {
  Image vesselness;
  Image mask;
  /// The smoothed scan, less its background.
  Image height;
  /// From -1 to 1, over 0 in the mask alone, and passing 0 at the wall.
  Image level;
};

Outline outline_vessels(const Angiogram& angiogram, const Context& context);

}  // namespace voxlane
