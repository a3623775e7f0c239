#pragma once

#include "voxlane/vessels.hpp"

namespace voxlane {

/// The closed surface between the values over 0 and the rest, which are finite. Beyond the image
/// lies -1. Triangles that meet have the same bits there.
std::vector<Triangle> iso_surface(const Image& level, const Context& context);

}  // namespace voxlane
