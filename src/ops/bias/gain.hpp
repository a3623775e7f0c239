#pragma once

#include "graph/op.hpp"
#include "ops/bias/lattice.hpp"

namespace voxlane::bias {

/// e to the power of a cubic B-spline at each voxel, as float32. Its input is the control points.
class Gain final : public Op {
 public:
  /// See Lattice; gain.cl has its twin.
  struct Places {
    std::array<float, 3> start, rate;
  };

  explicit Gain(const Lattice& lattice);

  Box input_box(int /*input*/, const Box& /*output*/, const Index& extent) const override {
    return Box::whole(extent);
  }

  bool takes_load_hook() const override { return false; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

 private:
  Places places_{};
};

}  // namespace voxlane::bias
