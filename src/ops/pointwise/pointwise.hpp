#pragma once

#include <vector>

#include "graph/op.hpp"
#include "ops/pointwise/expression.hpp"

namespace voxlane {

/// Computes an expression: as one generated kernel on a GPU, and a row at a time on the CPU.
class Pointwise final : public Op {
 public:
  explicit Pointwise(std::vector<Term> terms) : terms_(std::move(terms)) {}

  Box input_box(int input, const Box& output, const Index& extent) const override;
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

 private:
  std::vector<Term> terms_;
};

}  // namespace voxlane
