#pragma once

#include <array>
#include <cstdint>

#include "voxlane/export.hpp"

namespace voxlane {

/// A voxel index or a size, as x, y, z.
using Index = std::array<std::int64_t, 3>;

/// A position in LPS millimetres.
using Point = std::array<double, 3>;

/// A block of voxels.
struct Region {
  Index start{};
  Index size{};

  bool operator==(const Region&) const = default;
};

/// Where an image's voxels lie, by ITK's conventions. A 2D image has depth 1.
struct VOXLANE_API Geometry {
  Index size{1, 1, 1};
  std::array<double, 3> spacing{1, 1, 1};
  /// The centre of voxel 0, 0, 0.
  Point origin{0, 0, 0};
  /// Row-major; the columns are the image's axes in LPS.
  std::array<double, 9> direction{1, 0, 0, 0, 1, 0, 0, 0, 1};

  int dimension() const { return size[2] == 1 ? 2 : 3; }
  std::int64_t voxel_count() const { return size[0] * size[1] * size[2]; }

  /// The centre of a voxel, which may lie outside the image.
  Point point_at(const Index& index) const;

  bool operator==(const Geometry&) const = default;
};

}  // namespace voxlane
