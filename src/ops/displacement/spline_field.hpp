#pragma once

#include <optional>
#include <string_view>

#include "ops/resample/sample.hpp"

namespace voxlane {

/// A cubic B-spline on a grid whose axes are those of its control points. The sum over 64 taps is
/// then one of four along each axis, of which neighbouring voxels share all but the last.
struct SplineField final : Op {
  /// Voxel i of an axis lies at start + i step among the control points. The kernel has its twin.
  struct Axis {
    double start, step, lowest, beyond;
  };

  /// The weights are 0 beyond the domain. An axis of one control point has only the first.
  struct Taps {
    int64_t first;
    std::array<double, 4> weights;
  };

  /// Nothing if the axes differ, or if the control points lie closer together than the voxels.
  static std::optional<SplineField> along_axes(const SamplePositions& positions, const Index& size);

  std::array<Axis, 3> axes{};
  /// The result is `turn` times the spline, plus `ramp` of the voxel's index.
  Matrix turn = identity_matrix;
  Affine ramp{Matrix{}};

  Image image(std::string_view name, const Image& coefficients, const Geometry& grid,
              int components) const;

  /// For an axis of `extent` control points.
  Taps taps(int axis, int64_t voxel, int64_t extent) const;

  Box input_box(int input, const Box& output, const Index& extent) const override;
  bool mixes_components() const override { return true; }
  bool takes_load_hook() const override { return false; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

}  // namespace voxlane
