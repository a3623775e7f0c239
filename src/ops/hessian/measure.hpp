#pragma once

// Frangi and others, "Multiscale vessel enhancement filtering" (1998), for any structure as in
// Antiga, "Generalizing vesselness with respect to dimensionality and shape" (2007).
// Sato and others, "Three-dimensional multi-scale line filter" (1998).

#include "graph/op.hpp"
#include "ops/text/values.hpp"
#include "voxlane/vessels.hpp"

namespace voxlane {

/// A function of each voxel's Hessian. Its inputs are, if it has them, the best of the scales
/// before and the range of the norms; and last the source. In that order one scale is live at a
/// time.
struct HessianMeasure final : Op {
  /// measure.cl has its twin.
  enum class Kind : std::uint8_t { eigenvalues, norm, frangi, sato };

  explicit HessianMeasure(Kind which) : kind(which) {}

  Box input_box(int input, const Box& output, const Index& extent) const override;
  bool mixes_components() const override { return true; }
  bool takes_load_hook() const override { return false; }
  double effort() const override { return kind == Kind::norm ? 1 : 2; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  /// Throws Error if the structure or a width does not suit.
  void check(std::string_view name) const;

  /// How many eigenvalues are small.
  int extents() const { return static_cast<int>(structure); }
  /// Which eigenvalue's vector is the direction: along a tube, or across a sheet.
  int directed() const { return structure == Structure::tube ? 0 : dimension - 1; }
  /// Times this, the large eigenvalues are positive.
  double sign() const { return dark ? 1 : -1; }
  bool reads_range() const { return kind == Kind::frangi && !gamma; }
  int components() const;

  /// What multiplies the square of a ratio, in the exponent of a bell of that `width`.
  static double rate(double width) { return -0.5 / (width * width); }

  Kind kind;
  int dimension = 3;
  Structure structure = Structure::tube;
  bool dark = true;
  double alpha = 1;
  double beta = 1;
  /// By default, half of the largest norm.
  std::optional<double> gamma{};
  bool scaled = false;

  /// The source is a smoothed image, and not its tensors.
  bool takes_differences = false;
  /// For each entry of the tensor.
  std::array<double, 6> gains{1, 1, 1, 1, 1, 1};
  bool follows_best = false;
  /// If given, it is a further component wherever this scale wins.
  std::optional<double> scale{};
  bool with_direction = false;
};

template <>
struct Value<Structure> : Choice<Structure> {
  static std::vector<std::string_view> names() { return {"blob", "tube", "sheet"}; }
};

}  // namespace voxlane
