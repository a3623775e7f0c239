#pragma once

#include <cmath>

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
  /// Where to measure the noise.
  Image noisy;
  /// What `bright` has had subtracted.
  double offset = 0;
  /// In a body with air around it: the level of its tissue, to which all darker is raised, and the
  /// level that a vessel must exceed.
  double floor = -HUGE_VAL;
  double ceiling = -HUGE_VAL;
  /// Over this, nothing looks more like a vessel for being brighter.
  double brightest = HUGE_VAL;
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
