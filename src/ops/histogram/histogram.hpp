#pragma once

#include <cmath>
#include <limits>

#include "ops/portions.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// A lazy image of how many values lie between each two of `edges`, which is a row in the image's
/// exact_real type. A count's low 32 bits are in row 0, and its high ones in row 1.
Image count_in_bins(const Image& image, const Image& edges);

/// Computes such an image.
std::vector<int64_t> read_counts(const Image& counts, const Context& context);

/// The Real that sorts every Real as `edge` does: the next one up, or down for the last edge, which
/// is inclusive. otsu.cl has its twin.
template <class Real>
Real edge_as(double edge, bool is_last) {
  constexpr Real most = std::numeric_limits<Real>::max();
  constexpr Real infinity = std::numeric_limits<Real>::infinity();
  const auto near = static_cast<Real>(std::clamp<double>(edge, -most, most));
  if (is_last) return near > edge ? std::nextafter(near, -infinity) : near;
  return near < edge ? std::nextafter(near, infinity) : near;
}

/// A row of counts for each portion of input 0, between the edges in input 1.
class CountPortions final : public PortionOp {
 public:
  using PortionOp::PortionOp;

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

/// The sum of those rows.
class AddCounts final : public Op {
 public:
  Box input_box(int input, const Box& output, const Index& extent) const override;
  bool fills_whole(int axis) const override { return axis != 0; }
  bool takes_load_hook() const override { return false; }
  bool takes_store_hook() const override { return false; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;
};

}  // namespace voxlane
