#pragma once

#include "graph/op.hpp"
#include "ops/keys.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

/// Small windows go through a MedianNetwork. For larger ones, the range of keys is halved until one
/// is left, with a count of the window for each halving.
struct Median final : Op {
  Median(const Index& box_radius, Border rule) : radius(box_radius), border(rule) {}

  int64_t window_count() const {
    return (2 * radius[0] + 1) * (2 * radius[1] + 1) * (2 * radius[2] + 1);
  }

  /// Descending, so that NaN is the highest value, as in NumPy's order.
  static Keys keys_for(const Tile& tile) { return {tile.type, true}; }

  Box input_box(int input, const Box& output, const Index& extent) const override;
  double effort() const override { return 1 + static_cast<double>(window_count()) / 8; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  Index radius;
  Border border;
};

}  // namespace voxlane
