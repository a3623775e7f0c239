#pragma once

#include <functional>
#include <vector>

#include "voxlane/image.hpp"

namespace voxlane {

/// What a loop computes with: the device, the budget and the progress callback of the evaluation
/// that needs its result.
class Rounds {
 public:
  virtual ~Rounds() = default;

  /// Computes an image for later rounds. It lies on the device only while the budget allows.
  virtual Image keep(const Image& image) = 0;

  /// Computes a small float64 image.
  virtual std::vector<double> read(const Image& image) = 0;

  /// Says how much of the loop is done, from 0 to 1.
  virtual void report(double done) = 0;
};

/// Work whose passes the voxels decide, such as iterating to a tolerance. It builds each round from
/// ordinary images, so rounds are fused and tiled as any other work is.
using Loop = std::function<Image(const std::vector<Image>& inputs, Rounds& rounds)>;

}  // namespace voxlane
