#pragma once

// Networks of comparisons that find the medians of a few neighbouring windows, and sort what these
// share only once. After Adams, "Fast median filters using separable sorting networks" (2021).

#include <string>
#include <vector>

#include "voxlane/geometry.hpp"

namespace voxlane {

/// Values live in slots, each of which is used again once its value is dead.
struct MedianNetwork {
  static constexpr int unused = -1;

  /// Loads the voxel at `voxel` into `low` if there is no `a`. Otherwise sorts `a` and `b` into
  /// `low` and `high`, of which one may be unused.
  struct Step {
    int a = unused, b = unused;
    int low = unused, high = unused;
    /// Counted from the corner of the first window.
    Index voxel{};
  };

  /// The windows follow one another along y, or along z if they are deeper than a voxel.
  static int axis_for(const Index& radius) { return radius[2] > 0 ? 2 : 1; }

  /// Each is made once.
  static const MedianNetwork& of(const Index& radius, int windows);

  std::vector<Step> steps;
  /// The slot of each window's median.
  std::vector<int> medians;
  int slots = 0;
  /// The same, as the macro FIND_MEDIANS of median.cl.
  std::string code;
};

}  // namespace voxlane
