#pragma once

#include <functional>
#include <span>

#include "device/tile.hpp"
#include "voxlane/stream.hpp"

namespace voxlane {

/// Where a box of an image is kept: in a buffer, or else behind a source and a writer.
struct Store {
  Box box{};
  /// Laid out as a Tile.
  Buffer buffer{};
  /// Both count voxels within `box`, and have the components side by side.
  VoxelSource source{};
  std::function<void(int64_t first, std::span<const std::byte> voxels)> write{};
};

}  // namespace voxlane
