#pragma once

#include "core/border.hpp"

namespace voxlane {

/// How far a kernel reaches from the voxel that it makes. It is flipped about voxel size / 2, so an
/// even one reaches one further after than before.
struct Footprint {
  Index size;

  int64_t taps() const { return Box::whole(size).count(); }
  Index before() const { return {(size[0] - 1) / 2, (size[1] - 1) / 2, (size[2] - 1) / 2}; }
  Index after() const { return {size[0] / 2, size[1] / 2, size[2] / 2}; }

  /// The voxels of an image of size `extent` that `box` depends on.
  Box reach(const Box& box, Border border, const Index& extent) const {
    Box needed;
    for (int axis = 0; axis < 3; ++axis) {
      const auto [first, last] = border_span(border, box.start[axis] - before()[axis],
                                             box.end(axis) - 1 + after()[axis], extent[axis]);
      needed.start[axis] = first;
      needed.size[axis] = last - first + 1;
    }
    return needed;
  }
};

}  // namespace voxlane
