#pragma once

#include "graph/loop.hpp"
#include "ops/portions.hpp"

namespace voxlane {

/// For each portion of two images, the sum of their products in float64.
class DotPortions final : public Op {
 public:
  explicit DotPortions(const Portions& portions) : portions_(portions) {}

  Box input_box(int /*input*/, const Box& output, const Index& /*extent*/) const override {
    return portions_.behind(output);
  }

  bool mixes_components() const override { return true; }
  bool takes_load_hook() const override { return false; }
  bool takes_store_hook() const override { return false; }
  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override;
  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override;

 private:
  Portions portions_;
};

/// Over all voxels and components of two images of one format, in a fixed order.
double dot_product(const Image& a, const Image& b, Rounds& rounds);

}  // namespace voxlane
