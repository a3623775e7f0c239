#pragma once

#include <array>
#include <complex>
#include <vector>

#include "graph/op.hpp"

namespace voxlane {

/// A filter whose impulse response on each side is the sum of two damped waves. Along a line x,
/// each wave has a state u that follows the line's steps:
///
///   u[n] = (1 + decay) (u[n - 1] + x[n] - x[n - 1])
///   y[n] = own x[n] + Re(gain u[n]) + mirror Re(gain u'[n])
///
/// where u' runs from the other end. Both start at 0, which repeats the edge voxel for ever. In
/// this form a constant passes through exactly and float32 is enough, where the usual fourth-order
/// recurrence needs float64 as sigma grows.
struct Waves {
  std::array<std::complex<double>, 2> decay;
  std::array<std::complex<double>, 2> gain;
  double own = 1;
  double mirror = 1;
};

/// Runs Waves along one axis.
///
/// A line is taken in chunks. The way out notes only the state at the start of each, and the way
/// back computes each chunk both ways, so nothing as large as the image is kept between the two.
class RecursivePass final : public Op {
 public:
  RecursivePass(const Waves& waves, int axis, int64_t length, PixelType real)
      : waves_(waves), axis_(axis), length_(length), real_(real) {}

  Box input_box(int /*input*/, const Box& output, const Index& /*extent*/) const override {
    return output;
  }

  bool fills_whole(int axis) const override { return axis == axis_; }
  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

 private:
  /// The voxels in a GPU's chunk, and the size of the table of its states.
  int64_t gpu_chunk() const { return 64 / size_of(real_); }
  Index states_size(const Box& output) const;

  Waves waves_;
  int axis_;
  int64_t length_;
  PixelType real_;
};

}  // namespace voxlane
