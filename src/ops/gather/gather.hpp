#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>

#include "core/box.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// Where one axis of the result reads its input.
struct AxisSource {
  int axis;
  /// The input's index along `axis`, or `outside`, for each index of the result.
  std::function<int64_t(int64_t)> index = [](int64_t i) { return i; };
};

/// Voxels picked from an image, unchanged.
struct Selection {
  Geometry geometry;
  std::array<AxisSource, 3> sources{{{0}, {1}, {2}}};
  /// Stands wherever an index is `outside`. The image's type must hold it.
  double fill = 0;
  std::optional<int> component{};
};

Image gather(std::string_view name, const Image& image, const Selection& selection);

}  // namespace voxlane
