#pragma once

#include <vector>

#include "voxlane/image.hpp"

namespace voxlane {

/// A row of parameters, for an op that may also get them from the device. `type` holds each
/// exactly.
Image numbers(const std::vector<double>& values, PixelType type);

}  // namespace voxlane
