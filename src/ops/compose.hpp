#pragma once

#include <string_view>
#include <vector>

#include "voxlane/image.hpp"

namespace voxlane {

/// A vector image of scalar ones, which have one type and one grid.
Image compose(std::string_view name, const std::vector<Image>& components);

}  // namespace voxlane
