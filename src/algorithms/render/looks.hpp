#pragma once

// What each mode makes of the values.

#include <vector>

#include "algorithms/render/scene.hpp"

namespace voxlane::rays {

struct Appearance {
  RenderMode mode;
  Look look;
  std::vector<Sums> table{1};
};

/// Each throws Error if its arguments are wrong. `least` and `most` are the volume's, and `unit`
/// the scene's.
Appearance composited(const TransferFunction& transfer, double least, double most, double unit);
Appearance projected(double black, double white);
Appearance surface_at(double level);
Appearance label_surfaces();

/// The float32 voxels that label_surfaces() takes.
Image label_codes(const Image& labels);

bool same_curves(const TransferFunction& a, const TransferFunction& b);

}  // namespace voxlane::rays
