#include "ops/matching/pairs.hpp"

#include "graph/node.hpp"

namespace voxlane {

int64_t SamplePairs::scratch_bytes(const Box& output, bool on_gpu) const {
  if (on_gpu || !controls) return 0;
  return 3 * output.size[0] * (*controls)[1] * (*controls)[2] * int64_t{sizeof(float)};
}

void SamplePairs::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  gpu.launch(kernel("ops/matching/pairs.cl", "sample_pairs").define("DEFORMS", controls ? 1 : 0),
             items(output.box.count()), inputs[0], output, inputs[1], inputs[2], inputs.back(),
             to_mm, to_fixed, to_controls, to_moving, static_cast<int>(lattice_depth));
}

Image sample_pairs(const Image& fixed, const Image& moving, const Geometry& lattice,
                   const Image& poses, const std::optional<Image>& controls) {
  auto op = std::make_unique<SamplePairs>();
  op->to_mm = Ramp::to_mm(lattice);
  op->to_fixed = Ramp::between(lattice, fixed.geometry());
  op->to_moving = Ramp::from_mm(moving.geometry());
  op->lattice_depth = lattice.size[2];
  std::vector inputs{fixed, moving, poses};
  if (controls) {
    op->to_controls = Ramp::between(lattice, controls->geometry());
    op->controls = controls->geometry().size;
    inputs.push_back(*controls);
  }
  Geometry all = lattice;
  all.size[2] *= poses.geometry().size[1];
  ensure(lattice.size[0] % lattice_row_multiple == 0, "a lattice's rows are not whole vectors");
  for (const Geometry& grid : {all, fixed.geometry(), moving.geometry()})
    ensure(std::in_range<std::int32_t>(grid.voxel_count()), "too many voxels to match");
  return Node::computing("sample pairs", {all, PixelType::float32, pair_components}, std::move(op),
                         inputs);
}

}  // namespace voxlane
