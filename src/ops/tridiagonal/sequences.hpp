#pragma once

#include "device/cpu/transpose.hpp"
#include "ops/staged_block.hpp"

namespace voxlane {

/// Cuts the lines of a box into sequences of `length`, and moves these between tiles and a CPU
/// task's scratch, where row n has voxel n of every sequence.
template <class Real>
class Sequences {
 public:
  static constexpr int64_t lanes = 64;

  /// `box` has one voxel along the third axis, and at most `lanes` sequences. Along x, only
  /// a single line may be cut.
  Sequences(const Box& box, int axis, int64_t length) : box_(box), axis_(axis), length_(length) {}

  /// With a `halo` of 1, it fills a row before `rows` and one after each sequence's last too.
  void load(const Tile& tile, Real* rows, int64_t halo = 0) const {
    if (axis_ != 0) {
      return for_each_cell(halo, [&](int64_t cell, int64_t position) {
        prefetch_row(tile, voxel_at(0, position + rows_ahead), lines_);
        load_row(tile, Border::nearest, voxel_at(0, position), lines_, rows + cell);
      });
    }
    for (int64_t line = 0; line < lines_; ++line) {
      load_row(tile, Border::nearest, voxel_at(line, -halo), box_.size[0] + 2 * halo,
               staged(line) - halo);
    }
    transpose_values(staged(0) - halo, pitch_, rows - halo * lanes, lanes, length_ + 2 * halo,
                     count_);
  }

  void store(const Real* rows, const Tile& tile) const {
    if (axis_ != 0) {
      return for_each_cell(0, [&](int64_t cell, int64_t position) {
        prefetch_row(tile, voxel_at(0, position + rows_ahead), lines_);
        store_row(rows + cell, lines_, tile, voxel_at(0, position));
      });
    }
    transpose_values(rows, lanes, staged(0), pitch_, count_, length_);
    for (int64_t line = 0; line < lines_; ++line)
      store_row(staged(line), box_.size[0], tile, voxel_at(line, 0));
  }

  /// Sets the cells of every line at a position in the box, or beyond it in the last sequence.
  void fill(Real* rows, int64_t position, Real value) const {
    std::fill_n(rows + position % length_ * lanes + position / length_ * lines_, lines_, value);
  }

 private:
  Real* staged(int64_t sequence) const { return staged_.data() + 1 + sequence * pitch_; }

  Index voxel_at(int64_t line, int64_t position) const {
    Index voxel = box_.start;
    voxel[axis_ == 0 ? 1 : 0] += line;
    voxel[axis_] += position;
    return voxel;
  }

  /// Calls `body` with each cell of the first line, and its position in the box.
  void for_each_cell(int64_t halo, const auto& body) const {
    for (int64_t start = 0, lane = 0; start < box_.size[axis_]; start += length_, lane += lines_) {
      const int64_t end = std::min(length_, box_.size[axis_] - start) + halo;
      for (int64_t i = -halo; i < end; ++i) body(i * lanes + lane, start + i);
    }
  }

  Box box_;
  int axis_;
  int64_t length_;
  int64_t lines_ = box_.size[axis_ == 0 ? 1 : 0];
  int64_t count_ = lines_ * divide_up(box_.size[axis_], length_);
  /// Lines along x, before and after they are transposed. A line's chunks are each other's halos.
  int64_t pitch_ = lines_ > 1 ? length_ + 2 : length_;
  Scratch<Real> staged_{axis_ == 0 ? count_ * pitch_ + 2 : 1};
};

}  // namespace voxlane
