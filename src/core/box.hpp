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
  Index last() const { return {end(0) - 1, end(1) - 1, end(2) - 1}; }
  bool contains(const Box& other) const { return hull(other) == *this; }

  /// Voxels from the box's first to `voxel`, with x fastest.
  int64_t offset_of(const Index& voxel) const {
    return voxel[0] - start[0] + (voxel[1] - start[1] + (voxel[2] - start[2]) * size[1]) * size[0];
  }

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

  /// The same by the block's number, with x fastest.
  Box block_at(int64_t number, const Index& block) const {
    const auto [columns, rows, layers] = block_counts(block);
    return block_at({number % columns, number / columns % rows, number / columns / rows}, block);
  }

  /// The size of the largest block of at most `voxels`, but at least one, that is an unbroken
  /// stretch of this box: slices, rows, or a part of a row.
  Index stretch(int64_t voxels) const {
    return {std::clamp<int64_t>(voxels, 1, size[0]),
            std::clamp<int64_t>(voxels / size[0], 1, size[1]),
            std::clamp<int64_t>(voxels / (size[0] * size[1]), 1, size[2])};
  }

  /// How many voxels of `part` at a time follow one another in this box.
  int64_t run_length(const Box& part) const {
    if (part.size[0] < size[0]) return part.size[0];
    return part.size[1] < size[1] ? part.size[0] * part.size[1] : part.count();
  }

  bool operator==(const Box&) const = default;
};

}  // namespace voxlane
