#pragma once

#include <array>
#include <vector>

#include "graph/op.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// A fan of rays in a plane, in mm along the image's axes from its first voxel. The first ray runs
/// along `u`, and a quarter turn later one runs along `v`. Both have length 1.
struct Section {
  static constexpr int rays = 16;

  Point centre, u, v;
};

/// A row for each section: how far each ray goes, in mm, until `height` has fallen to half of its
/// value at the centre, or the image ends. That is about `reach` at most, and 0 from a centre that
/// is not over 0. `step` is the distance between samples.
Image half_widths(const Image& height, const std::vector<Section>& sections, double step,
                  double reach);

/// Its inputs are the height, and a row for each section: its centre and two steps, in indices. It
/// counts in steps.
struct WalkRays final : Op {
  explicit WalkRays(int most) : most_steps(most) {}

  Box input_box(int input, const Box& output, const Index& extent) const override;
  bool fills_whole(int axis) const override { return axis == 0; }
  bool takes_load_hook() const override { return false; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  /// Of each ray's angle. Its sine is that of the ray a quarter turn back.
  static std::array<float, Section::rays> cosines();

  int most_steps;
};

}  // namespace voxlane
