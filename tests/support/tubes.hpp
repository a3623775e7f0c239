#pragma once

#include <vector>

#include "support/volume.hpp"

namespace voxlane::test {

/// In mm along the image's axes, from its first voxel.
struct Tube {
  Point from, to;
  double radius;
  bool has_round_ends = true;

  double length() const;
};

/// Each voxel is 100 times the share of it that lies in a tube, plus Gaussian noise.
Volume drawn(const Geometry& grid, const std::vector<Tube>& tubes, double noise = 0);

}  // namespace voxlane::test
