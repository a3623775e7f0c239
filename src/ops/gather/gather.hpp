#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>

#include "core/box.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

/// Where one axis of the result reads its input.
struct AxisSource {
  int axis;
  /// The input's index along `axis` for each index of the result. It only rises or only falls, and
  /// may lie beyond the input, where `border` applies.
  std::function<int64_t(int64_t)> index = [](int64_t i) { return i; };
  Border border = Border::nearest;
};

/// Voxels picked from an image, unchanged.
struct Selection {
  Geometry geometry;
  std::array<AxisSource, 3> sources{{{0}, {1}, {2}}};
  /// Stands where the border is constant. The image's type must hold it.
  double fill = 0;
  std::optional<int> component{};
};

Image gather(std::string_view name, const Image& image, const Selection& selection);

}  // namespace voxlane
