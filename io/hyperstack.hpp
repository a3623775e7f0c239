#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>

#include "raster.hpp"

namespace voxlane::io {

/// TIFF itself knows only pages. ImageJ, OME and tifffile say in the description which slice,
/// channel and time point each is, and how far apart the voxels lie.
struct Hyperstack {
  std::int64_t slices = 1;
  std::int64_t channels = 1;
  std::int64_t time_points = 1;
  /// Z, C and T, from the one that changes fastest.
  std::string order = "CZT";
  /// In millimetres, where it is given.
  std::array<std::optional<double>, 3> spacing{};

  std::int64_t plane_count() const { return product_of({slices, channels, time_points}); }

  std::int64_t plane_at(std::int64_t z, std::int64_t channel, std::int64_t time) const {
    std::int64_t plane = 0;
    for (const char axis : order | std::views::reverse) {
      if (axis == 'Z') plane = plane * slices + z;
      if (axis == 'C') plane = plane * channels + channel;
      if (axis == 'T') plane = plane * time_points + time;
    }
    return plane;
  }

  void apply_spacing(Geometry& geometry) const {
    for (int axis = 0; axis < 3; ++axis)
      geometry.spacing[axis] = spacing[axis].value_or(geometry.spacing[axis]);
  }
};

}  // namespace voxlane::io
