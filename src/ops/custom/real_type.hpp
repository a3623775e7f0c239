#pragma once

#include <algorithm>
#include <optional>

#include "core/types.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// What the caller's formulas and kernels compute in, and give: as in arithmetic.
inline PixelType real_type_of(const Image& image, const std::optional<Image>& with) {
  return std::max(exact_real(image.type()), exact_real(with.value_or(image).type()));
}

}  // namespace voxlane
