#pragma once

// The exact Euclidean distance, an axis at a time. Between passes a voxel holds a squared distance
// in mm², or infinity.

#include "graph/op.hpp"

namespace voxlane {

/// What ITK gives where there is nothing to measure to: the root of the largest float. Infinity
/// would not survive every reader of files.
constexpr float no_distance = 0x1.fffffep63F;

/// A pass that needs whole lines along one axis.
struct DistancePass : Op {
  DistancePass(int along, double mm) : axis(along), spacing(static_cast<float>(mm)) {}

  Box input_box(int /*input*/, const Box& output, const Index& /*extent*/) const final {
    return output;
  }

  bool fills_whole(int other) const final { return other == axis; }

  int axis;
  float spacing;
};

/// Along x, from a uint8 mask.
struct RowDistance final : DistancePass {
  explicit RowDistance(double mm) : DistancePass(0, mm) {}

  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

/// Along y or z: the least of in[j] + ((i - j) spacing)² over a line. The usual sweep with a stack
/// of parabolas takes one branch after another. Here, a chunk of voxels tries whole chunks of the
/// line at once, and passes over those whose least value shows that they cannot win. The result is
/// the true minimum of the rounded sums, whichever are tried, and so is the same on every device.
struct ColumnDistance final : DistancePass {
  static constexpr int64_t gpu_chunk = 16;

  ColumnDistance(int along, double mm, bool root) : DistancePass(along, mm), takes_root(root) {}

  bool takes_load_hook() const override { return false; }
  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  double effort() const override { return 3; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  Index chunk_counts(const Box& box) const {
    return box.block_counts({1, axis == 1 ? gpu_chunk : 1, axis == 2 ? gpu_chunk : 1});
  }

  /// The chunks that a GPU tries lie half a chunk earlier, so a line has one more of them.
  Index source_counts(const Box& box) const {
    Index counts = chunk_counts(box);
    ++counts[axis];
    return counts;
  }

  /// It looks up the squares of the steps, forwards and back, along a line of those.
  int64_t gap_count(const Box& box) const { return 2 * gpu_chunk * source_counts(box)[axis]; }

  bool takes_root;
};

}  // namespace voxlane
