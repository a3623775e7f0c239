#pragma once

#include <string_view>
#include <vector>

#include "core/linear.hpp"
#include "graph/op.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// A matrix times each vector of a field. Components beyond the third do not count.
struct TurnedField {
  Image field;
  Matrix turn = identity_matrix;
};

/// At most two turned fields on `grid`, plus `ramp` of each voxel's index.
Image sum_of_fields(std::string_view name, const Geometry& grid, int components,
                    const std::vector<TurnedField>& terms, const Affine& ramp = {Matrix{}});

struct FieldSum final : Op {
  /// One for each input. With none, the only input is a voxel that is not read.
  std::vector<Matrix> turns;
  Affine ramp;

  Box input_box(int /*input*/, const Box& output, const Index& extent) const override {
    return turns.empty() ? Box::whole(extent) : output;
  }
  bool mixes_components() const override { return true; }
  bool takes_load_hook() const override { return false; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

}  // namespace voxlane
