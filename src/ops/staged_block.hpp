#pragma once

#include "device/cpu/rows.hpp"

namespace voxlane {

/// How far ahead to prefetch short rows, which the processor does not foresee.
constexpr int64_t rows_ahead = 4;

/// `box` with `radius` more on every side.
inline Box grown(Box box, const Index& radius) {
  for (int axis = 0; axis < 3; ++axis) {
    box.start[axis] -= radius[axis];
    box.size[axis] += 2 * radius[axis];
  }
  return box;
}

/// Calls `body` with the first voxel of each row of `box`.
template <class Body>
void for_each_row(const Box& box, const Body& body) {
  for (int64_t z = box.start[2]; z < box.end(2); ++z) {
    for (int64_t y = box.start[1]; y < box.end(1); ++y) body(Index{box.start[0], y, z});
  }
}

/// A CPU task's copy of a box, which may reach beyond the image, so that a voxel's neighbours lie
/// at fixed offsets. Vectors may read past the end of any row.
template <class T>
class StagedBlock {
 public:
  explicit StagedBlock(const Box& box) : box_(box), values_(box.count() + overrun) {}

  /// `type` is what the values are converted to, and has the size of T.
  void load(const Tile& tile, Border border, PixelType type) const {
    for_each_row(box_, [&](const Index& first) {
      prefetch_row(tile, {first[0], first[1] + rows_ahead, first[2]}, box_.size[0]);
      load_values(tile, border, first, box_.size[0], at(first), type);
    });
  }

  const Box& box() const { return box_; }
  T* data() const { return values_.data(); }
  T* at(const Index& voxel) const { return data() + box_.offset_of(voxel); }
  Index strides() const { return {1, box_.size[0], box_.size[0] * box_.size[1]}; }

  int64_t step(const Index& by) const {
    return by[0] + by[1] * strides()[1] + by[2] * strides()[2];
  }

  /// Four of the widest vectors, of bytes.
  static constexpr int64_t overrun = 256;

 private:
  Box box_;
  Scratch<T> values_;
};

}  // namespace voxlane
