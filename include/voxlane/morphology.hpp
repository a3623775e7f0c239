#pragma once

// Grey and binary morphology, which keeps the type; docs/operations.md is the reference.

#include <cstdint>
#include <optional>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

enum class Shape : std::uint8_t {
  ball,  ///< ITK's: the voxels within radius + 1/2
  box,
};

struct MorphologyOptions {
  PerAxis<int> radius = 1;  ///< voxels
  Shape shape = Shape::ball;
  /// If given, only voxels of this value grow or shrink, as in ITK's binary filters.
  std::optional<double> foreground{};
};

/// The largest and the smallest value under the shape. What lies beyond the image does not count.
VOXLANE_API Image dilate(const Image& image, const MorphologyOptions& options = {});
VOXLANE_API Image erode(const Image& image, const MorphologyOptions& options = {});

/// Erodes and then dilates, and the reverse, with the borders of ITK's filters.
VOXLANE_API Image open(const Image& image, const MorphologyOptions& options = {});
VOXLANE_API Image close(const Image& image, const MorphologyOptions& options = {});

struct TopHatOptions {
  PerAxis<int> radius = 1;
  Shape shape = Shape::ball;
  std::optional<double> foreground{};
  bool dark = false;  ///< what closing adds, and not what opening takes away
};

/// The detail that is smaller than the shape.
VOXLANE_API Image top_hat(const Image& image, const TopHatOptions& options = {});

}  // namespace voxlane
