#pragma once

// Scalar, in double, and written apart from the library, so that a shared mistake cannot pass.

#include <array>
#include <string_view>
#include <vector>

#include "support/volume.hpp"

namespace voxlane::test {

inline constexpr std::array<std::string_view, 5> all_borders{"nearest", "reflect", "mirror", "wrap",
                                                             "constant"};

/// The value at any index, inside the volume or beyond it.
double sample(const Volume& volume, Index voxel, int component, std::string_view border,
              double fill = 0);

inline Index moved(const Index& voxel, const Index& by) {
  return {voxel[0] + by[0], voxel[1] + by[1], voxel[2] + by[2]};
}

/// Calls `body` with each offset in a box of `radius`.
void for_each_offset(const Index& radius, const std::function<void(const Index&)>& body);

/// A true convolution along each axis that has a kernel.
Volume convolve(const Volume& volume, const std::array<std::vector<double>, 3>& kernels,
                std::string_view border = "nearest");

/// The type that a linear filter gives.
PixelType filtered_type(PixelType type);

}  // namespace voxlane::test
