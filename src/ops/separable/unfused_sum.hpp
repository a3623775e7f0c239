#pragma once

#include "ops/separable/separable.hpp"

namespace voxlane {

/// Filters along one axis in float64, and rounds each product before it is added. These are ITK's
/// sums to the last bit, which decides the level where a flat region is truncated.
struct UnfusedSum final : Op {
  UnfusedSum(int along, Taps weights, Border rule)
      : axis(along), taps(std::move(weights)), border(rule) {}

  Box input_box(int input, const Box& output, const Index& extent) const override;
  double effort() const override { return 3; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  Index radius() const {
    Index reach{};
    reach[axis] = std::ssize(taps) / 2;
    return reach;
  }

  int axis;
  Taps taps;
  Border border;
};

Image unfused_sum(std::string_view name, const Image& image, int axis, const Taps& taps,
                  Border border);

}  // namespace voxlane
