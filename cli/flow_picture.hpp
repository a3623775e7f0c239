#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "named_region.hpp"
#include "voxlane/image.hpp"

namespace voxlane::cli {

/// A map of flow in colours, with its regions outlined and numbered, above a scale that is headed
/// `quantity`. The map starts at the top left, and a small one is enlarged by a whole factor.
Image flow_picture(std::span<const float> flow, const Index& size,
                   const std::vector<NamedRegion>& regions, std::string_view quantity);

}  // namespace voxlane::cli
