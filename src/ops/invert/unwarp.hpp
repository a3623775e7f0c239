#pragma once

// Undoing one field or B-spline u: for a target y, finding the move d with d + u(y + d) = 0.
//
// Newton's method does it, with the step halved until the miss shrinks. Iterating d = -u(y + d)
// fails wherever u stretches to twice the length or more. Since u drops to 0 at the faces of its
// domain, the search sees it carried on beyond them, and the result is judged afterwards.
//
// The search starts at the target. If it does not end in the domain, as when u holds a large turn,
// it starts again where a few plain steps lead from the domain's middle.

#include <array>

#include "graph/op.hpp"
#include "ops/resample/transform.hpp"

namespace voxlane {

/// What the search knows of a field. Positions count its voxels. unwarp.cl has its twin.
template <class Real>
struct WarpSearch {
  using Triple = std::array<Real, 3>;

  /// `voxel` is the length in mm against which a miss counts as small.
  WarpSearch(const TransformParts::Warp& warp, double voxel);

  /// From a move to what it adds to a position, and back.
  std::array<Real, 9> to_index, to_move;
  /// The field is read from `first` to `last`, in cells that start at or before `last_cell`.
  Triple first, last, last_cell;
  /// The domain, and by how much a solution that belongs on a face may lie beyond it.
  Triple lowest, beyond, slack;
  /// The search ends at a miss of `tolerance` mm, plus `precision` of the move.
  Real tolerance, precision;
};

/// The search's limits, which the kernel is given too.
constexpr int max_search_rounds = 100;
constexpr int steps_from_middle = 4;
/// So short a step is taken even if it does not help, which gets it over a linear field's creases.
constexpr int least_step_divisor = 64;
/// A step is at most so many times the miss, where the field is nearly singular.
constexpr int max_step_factor = 16;

/// The first input is the field. Each voxel x stands at linear(x + D(x)), where D is the second
/// input or else 0. The result is the new D, and the miss so far as a fourth component.
struct Unwarp final : Op {
  Unwarp(const TransformParts::Warp& warp, double voxel)
      : search(warp, voxel), is_bspline(warp.is_bspline) {}

  WarpSearch<float> search;
  bool is_bspline;
  /// The target's position is of_index(voxel) + of_displacement D.
  Affine of_index{};
  Matrix of_displacement{};
  /// From the move to what it adds to D.
  Matrix of_move{};

  Box input_box(int input, const Box& output, const Index& extent) const override {
    return input == 0 ? Box::whole(extent) : output;
  }
  bool mixes_components() const override { return true; }
  bool takes_load_hook() const override { return false; }
  bool takes_store_hook() const override { return false; }
  double effort() const override { return is_bspline ? 32 : 16; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

/// Throws Error, starting with `name`, if there is none.
Affine inverse_of_linear(std::string_view name, const Affine& map);

}  // namespace voxlane
