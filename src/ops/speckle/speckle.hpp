#pragma once

// What the speckle operations share with the stream. `who` starts each message.

#include <string_view>
#include <vector>

#include "ops/speckle/windows.hpp"
#include "voxlane/speckle.hpp"

namespace voxlane {

/// What makes K² of frames of this width and height. It checks all of the options.
SpeckleWindows speckle_windows(std::string_view who, const Index& size,
                               const SpeckleContrastOptions& options);

/// The windows' further inputs, if they have any.
std::vector<Image> dark_statistics(const SpeckleContrastOptions& options);

/// 1 / (2 T).
double flow_scale(std::string_view who, double exposure);

}  // namespace voxlane
