#pragma once

#include <string>
#include <string_view>

#include "core/box.hpp"
#include "voxlane/geometry.hpp"

namespace voxlane {

/// Kernels hold a coordinate, with any halo, in 32 bits. Offsets and counts have 64.
constexpr int64_t max_axis_size = int64_t{1} << 24;
constexpr int max_components = 255;

/// Throws Error, starting with `who`, unless an image can have this geometry.
void check_geometry(std::string_view who, const Geometry& geometry, int components);

/// Whether two images' voxels lie in the same places, but for the rounding of file headers.
bool same_grid(const Geometry& a, const Geometry& b);

/// The same voxels in the same places, with axis i of the result being axis order[i] of this.
Geometry permute_axes(const Geometry& geometry, const std::array<int, 3>& order);

std::string describe(const Geometry& geometry);

}  // namespace voxlane
