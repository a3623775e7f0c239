#pragma once

#include "core/linear.hpp"
#include "graph/op.hpp"
#include "voxlane/resample.hpp"

namespace voxlane {

/// Where each voxel of a result lies among its input's. sample.cl has its twin.
///
/// As in ITK, both ends of a row are mapped through millimetres, and the voxels spread evenly
/// between them, all in double. That settles ties as ITK does, and does not depend on the tile.
struct SamplePositions {
  Affine to_point;
  Affine transform;
  Point origin;
  Matrix to_index;
  /// From a displacement to what it adds to the position.
  Matrix of_displacement;
  /// A position counts from `lowest` to below `beyond`.
  Point lowest, beyond;

  Point at(const Index& voxel) const;
  /// The same but for rounding, as one map.
  Affine of_index() const;
};

/// Reads the first input between its voxels. A second input displaces each voxel of the result.
struct Sample final : Op {
  /// The least and the most along each axis.
  using Limits = std::array<std::pair<double, double>, 3>;

  SamplePositions positions{};
  /// For cubic, the input holds B-spline coefficients, and is mirrored at its edges.
  Interpolation interpolation = Interpolation::linear;
  double fill = 0;
  /// Without them, a displaced voxel may need any of the input.
  std::optional<Limits> displacements{};

  /// Bounds the positions of a box.
  Limits spans_of(const Box& output, const Limits& displaced_by) const;

  /// The voxels that are read, along one axis, for positions from `low` to `high`. The first and
  /// the last may lie beyond the image.
  std::pair<int64_t, int64_t> taps(double low, double high, int64_t extent) const;
  Border border() const {
    return interpolation == Interpolation::cubic ? Border::mirror : Border::nearest;
  }

  Box input_box(int input, const Box& output, const Index& extent) const override;
  bool mixes_components() const override { return true; }
  double effort() const override { return interpolation == Interpolation::cubic ? 8 : 2; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

/// Reads an image on `from` at the voxels of `to`. `name` starts any message.
Sample sample_op(std::string_view name, const Geometry& from, const Geometry& to,
                 const Affine& transform, Interpolation interpolation);

/// What leaves a 2D image's plane would quietly find nothing there.
void check_in_plane(std::string_view name, const Sample& op, std::string_view what,
                    const Geometry& plane, const Geometry& grid);

/// Whether the CPU can read the input's voxels as they are stored.
bool needs_no_copy(const Sample& op, const Tile& input, const Tile& output);

}  // namespace voxlane
