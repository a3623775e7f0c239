#pragma once

#include <limits>
#include <optional>

#include "ops/matching/adam.hpp"
#include "ops/matching/matching_op.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// The state of a B-spline's fit has the three components of its control points, and then those of
/// Adam's means and squares.
constexpr int control_state_components = 9;

Image controls_at_rest(const Image& controls);
Image controls_of(const Image& state);

/// What holds control points back. The penalty per mm³ is stiffness² times their squared Laplacian,
/// and the tension times their squared slopes. Beyond the grid they are mirrored.
struct Restraint {
  double stiffness = 0;
  double tension = 0;
  /// Control points that the penalty adds to them.
  std::optional<Image> earlier{};
  /// No control point moves further along any axis.
  float limit = std::numeric_limits<float>::infinity();
};

/// The state after one step up `weight` times `pull`, less the penalty's gradient. The grid has one
/// spacing, and at least four points along x and y.
Image advance_controls(const Image& state, const Image& pull, double weight,
                       const Restraint& restraint, const Adam& adam);

/// Its inputs are the state, the pull, and any earlier control points.
struct AdvanceControls final : MatchingOp {
  /// The gradient's terms. controls.cl has its twin.
  struct Weights {
    float pull;
    /// Of how far a point's neighbours exceed it: the 6 next to it, the 12 across an edge, and the
    /// 6 next but one.
    float next, across, beyond;
  };

  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  Weights weights{};
  Adam adam{};
  float limit = 0;
};

}  // namespace voxlane
