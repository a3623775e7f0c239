#pragma once

// Types that the options of many operations share.

#include <array>
#include <concepts>
#include <cstdint>

namespace voxlane {

enum class Axis : std::uint8_t { x, y, z };

/// What lies beyond the edge of `a b c d`. The names are SciPy's.
enum class Border : std::uint8_t {
  nearest,   ///< a a | a b c d | d d
  reflect,   ///< b a | a b c d | d c
  mirror,    ///< c b | a b c d | c b
  wrap,      ///< c d | a b c d | a b
  constant,  ///< 0 0 | a b c d | 0 0
};

/// One value for every axis, or one for each: x, y and, in 3D, z.
template <class T>
struct PerAxis {
  PerAxis(T all) : values{all, all, all}, count(1) {}
  PerAxis(T x, T y) : values{x, y, T{}}, count(2) {}
  PerAxis(T x, T y, T z) : values{x, y, z}, count(3) {}
  PerAxis(const std::array<T, 3>& each) : values(each), count(3) {}

  /// A count of voxels has no fraction to drop silently.
  template <std::floating_point Real>
    requires std::integral<T>
  PerAxis(Real) = delete;

  std::array<T, 3> values;
  int count;
};

}  // namespace voxlane
