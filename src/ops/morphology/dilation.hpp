#pragma once

#include <vector>

#include "graph/op.hpp"
#include "ops/keys.hpp"
#include "voxlane/morphology.hpp"

namespace voxlane {

/// The highest key under a shape, where nothing beyond the image counts. With descending keys that
/// is erosion. A box has no radius over max_marching_box, or only one radius.
struct Dilation final : Op {
  /// Beyond these, one pass spends more on halos than the other kernels do in all.
  static constexpr int max_marching_box = 5;
  static constexpr int max_marching_ball = 12;
  /// A group holds a row with this halo in local memory.
  static constexpr int max_row_radius = 1024;

  /// The rows of a shape are merged from the widest to the narrowest, and what is merged is spread
  /// along x in between, so that each row is read once. A move with no `spread` merges a row.
  struct Move {
    std::int32_t y, z, spread = 0;
    /// How many moves that merge a row start here.
    std::int32_t rows = 0;
  };

  Dilation(Shape its_shape, const Index& its_radius, const Index& its_shift, const Keys& its_keys)
      : shape(its_shape), radius(its_radius), shift(its_shift), keys(its_keys) {}

  /// How far along x the shape reaches at `y` and `z` from its centre; -1 if it has no such row.
  int half_width(int64_t y, int64_t z) const;

  /// Without the rows that lie beyond an input of size `extent` wherever the shape is. A
  /// `quadrant` has no row at a negative y or z either.
  std::vector<Move> moves(const Index& extent, bool quadrant = false) const;

  /// Whether this is a box that is long along y or z.
  bool is_column() const {
    return shape == Shape::box && std::max(radius[1], radius[2]) > max_marching_box;
  }

  Box input_box(int input, const Box& output, const Index& extent) const override;
  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  double effort() const override;
  bool takes_store_hook() const override { return !is_column(); }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  Shape shape;
  Index radius;
  /// From a voxel of the result to the input's under the shape's centre; at most the radius.
  Index shift;
  Keys keys;
};

}  // namespace voxlane
