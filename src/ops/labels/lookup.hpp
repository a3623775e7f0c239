#pragma once

#include <any>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "voxlane/image.hpp"

namespace voxlane {

/// A value for each label. Those that it lacks get 0.
struct LabelMap {
  /// Ascending. Without any, they are 0, 1, 2 and so on.
  std::vector<std::uint32_t> labels{};
  std::vector<std::uint32_t> values{};
};

/// Replaces the uint32 labels of the first image by their values, as uint8 or uint32. The map is
/// made from the notes of the last image, which may be the first.
Image look_up(std::string_view name, const std::vector<Image>& images, PixelType type,
              std::function<LabelMap(const std::any& notes)> make_map);

}  // namespace voxlane
