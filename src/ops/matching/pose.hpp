#pragma once

#include <vector>

#include "core/linear.hpp"
#include "ops/matching/adam.hpp"
#include "ops/matching/matching_op.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// A pose is an affine map from the fixed frame to the moving one: a matrix, and then an offset.
constexpr int pose_parameters = 12;
/// In an image of poses, a row has those, and then Adam's means and squares.
constexpr int pose_width = 3 * pose_parameters;

Image poses_at_rest(const std::vector<Affine>& maps);
std::vector<Affine> read_poses(const Image& poses, const Context& context);

/// How a pose may change: by a small map of the fixed frame that comes before it.
struct PoseFreedom {
  bool is_rigid = true;
  Point centre{};
  /// The matrix's parameters are how far they move a point at this distance from the centre.
  double radius = 1;
};

/// Each pose after one step. `pairs` were sampled with `poses`, and `slopes` are the metric's.
Image advance_poses(const Image& poses, const Image& pairs, const Image& slopes,
                    const PoseFreedom& freedom, const Adam& adam);

/// Its inputs are the pairs, the slopes and the poses.
struct AdvancePoses final : MatchingOp {
  /// How many rows of pairs go into one partial sum.
  int64_t portion_rows() const { return divide_up(2048, lattice[0]); }
  int64_t portions() const { return divide_up(lattice[1] * lattice[2], portion_rows()); }

  int64_t scratch_bytes(const Box& output, bool on_gpu) const override;
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  Index lattice{};
  /// From the lattice's indices to the distance from the centre, in radii.
  Ramp to_lever;
  std::array<float, 3> centre{};
  float radius = 1;
  bool is_rigid = true;
  Adam adam{};
};

}  // namespace voxlane
