#pragma once

#include "core/box.hpp"
#include "voxlane/render.hpp"

namespace voxlane::rays {

#define ALIGNED alignas
#include "algorithms/render/scene.cl"
#undef ALIGNED

static_assert(static_cast<int>(RenderMode::mip) == mode_mip &&
              static_cast<int>(RenderMode::iso) == mode_iso);

/// No value that is rendered is larger, so that every difference is finite.
constexpr double largest_value = 1e37;

/// Further out, a float cannot place a sample within its voxel.
constexpr int64_t farthest_voxel = 1 << 18;

template <class T>
Vec vec_of(const std::array<T, 3>& values, double shift = 0) {
  const auto at = [&](int axis) {
    return static_cast<float>(static_cast<double>(values[axis]) + shift);
  };
  return {at(0), at(1), at(2)};
}

}  // namespace voxlane::rays
