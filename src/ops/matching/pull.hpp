#pragma once

#include "ops/matching/matching_op.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// The gradient of a metric with respect to the control points on `controls`: each pair's slope
/// times its gradient, shared out by the B-spline's weights. The spline's domain must hold the
/// lattice.
Image pull_on_controls(const Image& pairs, const Image& slopes, const Geometry& controls);

/// It sums along y, z and x in turn, and each control point gathers its own sum.
struct PullOnControls final : MatchingOp {
  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  Index lattice{};
  Ramp to_controls;
};

}  // namespace voxlane
