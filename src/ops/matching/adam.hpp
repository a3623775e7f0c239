#pragma once

#include <cmath>

namespace voxlane {

/// One step uphill by Kingma and Ba's method, which moves every parameter by up to about `rate`,
/// whatever the scale of its gradient. lattice.cl has its twin.
struct Adam {
  /// How much of the gradient's running mean, and of its square's, a step keeps.
  float keep_mean, keep_square;
  float rate;
  /// Gradients well below this move their parameters less.
  float floor;

  float move(float gradient, float& mean, float& square) const {
    mean = keep_mean * mean + (1 - keep_mean) * gradient;
    square = keep_square * square + (1 - keep_square) * gradient * gradient;
    return rate * mean / (std::sqrt(square) + floor);
  }
};

}  // namespace voxlane
