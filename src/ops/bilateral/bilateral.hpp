#pragma once

#include <vector>

#include "graph/op.hpp"

namespace voxlane {

struct Bilateral final : Op {
  /// ITK's weight for unlike values falls in this many stairs, and is 0 beyond them.
  static constexpr int stairs = 100;

  /// The weight of each stair and of what lies beyond, and then the Gaussians along x, y and z.
  std::vector<double> weights;
  Index radius{};
  /// A difference times this, rounded down, is its stair.
  double stairs_per_unit = 1;
  /// What it computes in.
  PixelType real = PixelType::float32;

  int64_t window_count() const {
    return (2 * radius[0] + 1) * (2 * radius[1] + 1) * (2 * radius[2] + 1);
  }

  Box input_box(int input, const Box& output, const Index& extent) const override;
  double effort() const override { return 1 + static_cast<double>(window_count()) / 4; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

}  // namespace voxlane
