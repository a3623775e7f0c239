#pragma once

#include "core/linear.hpp"
#include "graph/op.hpp"

namespace voxlane {

/// The volume of a voxel's three edges once they are displaced, over what it was. That needs no
/// derivative along L, P or S, whatever way the grid lies.
struct JacobianDeterminant final : Op {
  /// Its columns are the edges, in LPS millimetres.
  Matrix edges{};

  Box input_box(int input, const Box& output, const Index& extent) const override;
  bool mixes_components() const override { return true; }
  bool takes_load_hook() const override { return false; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

}  // namespace voxlane
