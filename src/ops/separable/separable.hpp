#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "graph/op.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

/// An odd number of weights. The first multiplies the voxel with the lowest index.
using Taps = std::vector<double>;

/// Bounds the time that making the weights can take.
constexpr int max_filter_radius = 1 << 20;

/// Filters along x, y and z in turn. A 2D image is left alone along z.
Image separable_filter(std::string_view name, const Image& image, std::array<Taps, 3> taps,
                       Border border);

/// One pass over the image. Either no radius is over max_short_radius, or only one axis is
/// filtered.
///
/// Every device sums a voxel's taps in the same order, first to last with fused multiply-adds.
class SeparablePass final : public Op {
 public:
  /// Beyond this, three axes at once spend more on halos than three passes do on memory.
  static constexpr int max_short_radius = 12;

  SeparablePass(std::array<Taps, 3> taps, Border border)
      : taps_(std::move(taps)), border_(border) {}

  Box input_box(int input, const Box& output, const Index& extent) const override;
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  const Taps& taps(int axis) const { return taps_[axis]; }
  Border border() const { return border_; }
  Index radius() const {
    return {std::ssize(taps_[0]) / 2, std::ssize(taps_[1]) / 2, std::ssize(taps_[2]) / 2};
  }

 private:
  std::array<Taps, 3> taps_;
  Border border_;
};

}  // namespace voxlane
