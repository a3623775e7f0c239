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

struct AxisFilter {
  Taps taps{1};
  /// Divides the finished sum. A mean so is exact where weights of 1/n would round.
  double divisor = 1;

  int64_t radius() const { return std::ssize(taps) / 2; }
  bool operator==(const AxisFilter&) const = default;
};

using Filters = std::array<AxisFilter, 3>;

/// Bounds the time that making the weights can take.
constexpr int max_filter_radius = 1 << 20;

/// Filters along x, y and z in turn. A 2D image is left alone along z.
Image separable_filter(std::string_view name, const Image& image, Filters filters, Border border);

/// One pass over the image. Either no radius is over max_short_radius, or only one axis is
/// filtered.
///
/// Every device sums a voxel's taps in the same order, first to last with fused multiply-adds.
class SeparablePass final : public Op {
 public:
  /// Beyond this, three axes at once spend more on halos than three passes do on memory.
  static constexpr int max_short_radius = 12;

  SeparablePass(Filters filters, Border border) : filters_(std::move(filters)), border_(border) {}

  Box input_box(int input, const Box& output, const Index& extent) const override;
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

  const Taps& taps(int axis) const { return filters_[axis].taps; }
  double divisor() const { return filters_[0].divisor * filters_[1].divisor * filters_[2].divisor; }
  Border border() const { return border_; }
  Index radius() const {
    return {filters_[0].radius(), filters_[1].radius(), filters_[2].radius()};
  }

 private:
  Filters filters_;
  Border border_;
};

}  // namespace voxlane
