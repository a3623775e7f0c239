#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "core/box.hpp"

namespace voxlane {

/// The four control points that a cubic B-spline blends at a position among them.
struct CubicTaps {
  /// Taps beyond `count` points repeat the last.
  CubicTaps(float position, int64_t count) {
    const float t = position - std::floor(position);
    const float s = 1 - t;
    weights = {s * s * s / 6, t * t * (t / 2 - 1) + 2 / 3.0F, s * s * (s / 2 - 1) + 2 / 3.0F,
               t * t * t / 6};
    for (int tap = 0; tap < 4; ++tap) {
      points[tap] =
          std::clamp<int64_t>(static_cast<int64_t>(std::floor(position)) + tap - 1, 0, count - 1);
    }
  }

  std::array<int64_t, 4> points{};
  std::array<float, 4> weights{};
};

}  // namespace voxlane
