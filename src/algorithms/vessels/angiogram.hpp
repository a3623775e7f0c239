#pragma once

#include "voxlane/vessels.hpp"

namespace voxlane {

/// A scan made ready for the search, with every setting decided.
struct Angiogram {
  /// Finite float32, in which vessels are bright.
  Image bright;
  /// Where they may be.
  Image region;
  /// Whether they were dark in the scan.
  bool dark;
  /// The finest detail that is taken for real, in mm: a voxel, or more in a large photograph.
  double grain;
  double min_radius;
  double max_radius;
};

Angiogram prepare_angiogram(const Image& scan, const VesselsOptions& options,
                            const Context& context);

}  // namespace voxlane
