#pragma once

#include <algorithm>
#include <cstdint>

#include "voxlane/geometry.hpp"

namespace voxlane {

using std::int64_t;

constexpr int64_t divide_up(int64_t count, int64_t step) {
  return (count + step - 1) / step;
}

constexpr int64_t round_up(int64_t count, int64_t step) {
  return divide_up(count, step) * step;
}

/// A block of voxels, in the indices of the whole image.
struct Box {
  Index start{0, 0, 0};
  Index size{0, 0, 0};

  static Box whole(const Index& size) { return {{0, 0, 0}, size}; }

  int64_t end(int axis) const { return start[axis] + size[axis]; }
  int64_t count() const { return size[0] * size[1] * size[2]; }
  bool contains(const Box& other) const { return hull(other) == *this; }

  /// The smallest box that holds both.
  Box hull(const Box& other) const {
    if (count() == 0) return other;
    Box both;
    for (int axis = 0; axis < 3; ++axis) {
      both.start[axis] = std::min(start[axis], other.start[axis]);
      both.size[axis] = std::max(end(axis), other.end(axis)) - both.start[axis];
    }
    return both;
  }

  /// How many blocks of size `block` cover this box along each axis.
  Index block_counts(const Index& block) const {
    return {divide_up(size[0], block[0]), divide_up(size[1], block[1]),
            divide_up(size[2], block[2])};
  }

  /// The block at `position` among those; the last ones are cut short.
  Box block_at(const Index& position, const Index& block) const {
    Box part;
    for (int axis = 0; axis < 3; ++axis) {
      part.start[axis] = start[axis] + position[axis] * block[axis];
      part.size[axis] = std::min(block[axis], end(axis) - part.start[axis]);
    }
    return part;
  }

  bool operator==(const Box&) const = default;
};

}  // namespace voxlane
