#pragma once

#include <cmath>
#include <initializer_list>

namespace voxlane::io {

/// The least of 1, 2 or 5 times a power of ten that reaches `value`.
inline double round_number(double value) {
  const double power = std::pow(10, std::floor(std::log10(value)));
  for (const double digit : {1, 2, 5}) {
    if (digit * power >= value) return digit * power;
  }
  return 10 * power;
}

}  // namespace voxlane::io
