#pragma once

#include "graph/op.hpp"

namespace voxlane {

/// Carries a formula that no other operation can: it copies voxels through its output's hook.
class Copy final : public Op {
 public:
  Box input_box(int /*input*/, const Box& output, const Index& /*extent*/) const override {
    return output;
  }

  bool takes_load_hook() const override { return false; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

}  // namespace voxlane
