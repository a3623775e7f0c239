#pragma once

#include "graph/op.hpp"

namespace voxlane {

/// One explicit step of ITK's gradient or curvature diffusion. The second input is one voxel: the
/// mean of the squared slope over the whole image.
struct DiffusionStep final : Op {
  bool by_curvature = false;
  int dimension = 3;
  std::array<double, 3> per_mm{};
  double conductance = 1;
  double time_step = 0;

  Index radius() const { return {1, 1, dimension - 2}; }

  Box input_box(int input, const Box& output, const Index& extent) const override;
  double effort() const override { return 3; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

}  // namespace voxlane
