#pragma once

#include <array>
#include <cstdint>

#include "graph/op.hpp"
#include "ops/gvf/equation.hpp"

namespace voxlane {

/// Sweeps over a FlowEquation, several in one pass over memory. The inputs are v, the source, the
/// weights, and one voxel: the rate.
///
/// The image is reflected at its border. What lies beyond it then changes as its mirror image does,
/// so no sweep needs a border rule.
struct Relaxation final : Op {
  /// A sweep adds the residual times the rate, or the residual over (weight + rate).
  enum class Kind : std::uint8_t { euler, jacobi };

  /// More would spend more on halos than they save on memory.
  static constexpr int most_sweeps = 4;

  Kind kind = Kind::euler;
  int sweeps = 1;
  int dimension = 3;
  std::array<double, 3> couplings{};

  Index halo() const { return {sweeps, sweeps, dimension == 3 ? sweeps : 0}; }

  Box input_box(int input, const Box& output, const Index& extent) const override;
  bool mixes_components() const override { return true; }
  double effort() const override { return 2; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

/// `field` after any number of sweeps.
Image relaxed(Image field, const FlowEquation& equation, Relaxation::Kind kind, const Image& rate,
              int sweeps);

}  // namespace voxlane
