#pragma once

// The smooth gain that lies over an MR scan; docs/operations.md is the reference.

#include <optional>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

struct CorrectBiasOptions {
  /// The field is found where this is not 0; by default, in the image's foreground.
  std::optional<Image> mask{};
  /// In mm, between the finest control points. By default 75, but 1/16 to 1/2 of the longest side.
  std::optional<double> grid_spacing{};
  int iterations = 50;  ///< at each level
};

/// The gain that Tustison's N4 finds in a scalar image, as float32. Its geometric mean over the
/// foreground is 1. Evaluating it throws Error if no voxel there is positive.
VOXLANE_API Image bias_field(const Image& image, const CorrectBiasOptions& options = {});

/// The image divided by its `bias_field`.
VOXLANE_API Image correct_bias(const Image& image, const CorrectBiasOptions& options = {});

}  // namespace voxlane
