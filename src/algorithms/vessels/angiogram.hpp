#pragma once

#include "algorithms/vessels/ct.hpp"
#include "voxlane/vessels.hpp"

namespace voxlane {

/// A scan made ready for the search, with every setting decided.
struct Angiogram {
  /// Grey and finite.
  Image scan;
  /// The same, changed so that vessels are bright.
  Image bright;
  /// Where they may be.
  Image region;
  /// Whether they were dark in the scan.
  bool dark = false;
  /// The finest detail that is taken for real, in mm: a voxel, or more in a large photograph.
  double grain = 0;
  double min_radius = 0;
  double max_radius = 0;
  /// If given, only what joins it counts, which leaves out most bone.
  std::optional<BloodPool> pool{};
};

Angiogram prepare_angiogram(const Image& scan, const VesselsOptions& options,
                            const Context& context);

}  // namespace voxlane
