#pragma once

#include <utility>

#include "core/box.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

/// What border_index gives where the border rule reads no voxel.
constexpr int64_t outside = -1;

/// After how many voxels reflect, mirror and wrap repeat.
int64_t border_period(Border border, int64_t extent);

/// The voxel that stands at `index` on an axis of `extent` voxels. The kernel prelude has its twin.
int64_t border_index(Border border, int64_t index, int64_t extent);

/// The lowest and the highest voxel that stand at `first` to `last`. If none does, the nearest.
std::pair<int64_t, int64_t> border_span(Border border, int64_t first, int64_t last, int64_t extent);

/// The voxels that a stencil of `radius` reads to fill `box`, in an image of size `extent`.
Box stencil_box(const Box& box, const Index& radius, Border border, const Index& extent);

}  // namespace voxlane
