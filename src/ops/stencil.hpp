#pragma once

#include <functional>

#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

/// `filter(image, border)`, where the filter reads `radius` around each voxel.
///
/// With `wrap`, a corner depends on the opposite corners, and no box but the whole image holds
/// those. So for tiles the image is padded first, an axis at a time, which needs only whole lines.
Image stencil(const Image& image, const Index& radius, Border border,
              const std::function<Image(const Image&, Border)>& filter);

}  // namespace voxlane
