#pragma once

#include "ops/portions.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// A lazy image of two values, the smallest and the largest finite one of `image`, in its
/// exact_real type. With no finite value they are +infinity and -infinity.
Image finite_range(const Image& image);

/// A lazy image of one voxel: the mean of the finite values, or NaN.
Image finite_mean(const Image& image, PixelType real);

/// What is known of some values: a row of 2 for the range alone, or of all 5 in float64.
/// summary.cl has its twin.
struct Tally {
  double min, max;
  double count, sum;
  /// The sum of squared distances from the mean.
  double scatter;
};

constexpr int range_width = 2;
constexpr int tally_width = 5;

/// A tally of each portion of an image.
class TallyPortions final : public PortionOp {
 public:
  using PortionOp::PortionOp;

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

/// One tally from all of those, merged in a fixed order.
class MergeTallies final : public WholeOp {
 public:
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

}  // namespace voxlane
