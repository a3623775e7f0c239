#pragma once

#include "graph/op.hpp"
#include "ops/convolve/footprint.hpp"

namespace voxlane {

/// Sums every tap. The inputs are the image, and the weights in the result's type.
class DirectConvolution final : public Op {
 public:
  DirectConvolution(const Footprint& kernel, Border border) : kernel_(kernel), border_(border) {}

  Box input_box(int input, const Box& output, const Index& extent) const override {
    return input == 0 ? kernel_.reach(output, border_, extent) : Box::whole(extent);
  }

  double effort() const override { return 1 + static_cast<double>(kernel_.taps()) / 100; }

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

 private:
  Footprint kernel_;
  Border border_;
};

}  // namespace voxlane
