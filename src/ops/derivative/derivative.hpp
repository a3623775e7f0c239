#pragma once

#include <array>
#include <cstdint>

#include "graph/op.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

/// What is made of a voxel and its six neighbours.
struct Derivative final : Op {
  /// derivative.cl knows these by number.
  enum class Kind : std::uint8_t { gradient, magnitude, laplacian };

  Kind kind = Kind::gradient;
  Border border = Border::nearest;
  int dimension = 3;
  /// What multiplies the difference along each axis.
  std::array<double, 3> scale{};
  /// For a gradient along L, P and S: the image's direction, unless that only flips axes.
  bool rotates = false;
  std::array<double, 9> rotation{};

  Box input_box(int input, const Box& output, const Index& extent) const override;
  bool mixes_components() const override { return kind == Kind::gradient; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

}  // namespace voxlane
