#pragma once

// Frangi and others, "Multiscale vessel enhancement filtering" (1998), for any structure as in
// Antiga, "Generalizing vesselness with respect to dimensionality and shape" (2007).

#include "graph/op.hpp"
#include "voxlane/vessels.hpp"

namespace voxlane {

struct Objectness final : Op {
  Objectness(const ObjectnessOptions& given, int axes) : options(given), dimension(axes) {}

  Box input_box(int /*input*/, const Box& output, const Index& /*extent*/) const override {
    return output;
  }

  bool mixes_components() const override { return true; }
  bool takes_load_hook() const override { return false; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  /// How many eigenvalues are small.
  int extents() const { return static_cast<int>(options.structure); }
  /// The sign of the large ones.
  double sign() const { return options.dark ? 1 : -1; }

  /// What multiplies the squares of the three ratios, in the exponents.
  std::array<double, 3> rates() const {
    const auto rate = [](double width) { return -0.5 / (width * width); };
    return {rate(options.alpha), rate(options.beta), rate(options.gamma)};
  }

  ObjectnessOptions options;
  int dimension;
};

}  // namespace voxlane
