#pragma once

#include "voxlane/image.hpp"

namespace voxlane {

/// `kernel` over its sum, as type `real`. Computing it throws Error if there is no sum to divide
/// by.
Image normalized_kernel(const Image& kernel, PixelType real);

}  // namespace voxlane
