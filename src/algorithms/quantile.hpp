#pragma once

#include "voxlane/image.hpp"

namespace voxlane {

/// The value that `share` of the voxels where `where` is set lie below; NaN if there are none.
double quantile(const Image& image, const Image& where, double share, const Context& context);

}  // namespace voxlane
