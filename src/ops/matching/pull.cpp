#include "ops/matching/pull.hpp"

#include "graph/node.hpp"

namespace voxlane {

int64_t PullOnControls::scratch_bytes(const Box& output, bool /*on_gpu*/) const {
  return 3 * lattice[0] * output.size[1] * (lattice[2] + output.size[2]) * int64_t{sizeof(float)};
}

void PullOnControls::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const auto [columns, rows, slices] = output.extent;
  const auto pass = [&](int axis, const Tile& from, const Tile& to, int64_t inner) {
    const int64_t count = to.box.count() * to.components;
    gpu.launch(kernel("ops/matching/pull.cl", "pull_along").define("STARTS", axis == 1 ? 1 : 0),
               items(count), from, to, inputs[1], static_cast<int>(count), static_cast<int>(inner),
               static_cast<int>(lattice[axis]), static_cast<int>(output.extent[axis]),
               to_controls.first[axis], to_controls.step[axis]);
  };
  Tile sums = gpu.scratch(PixelType::float32, {lattice[0], rows, 3 * lattice[2]});
  pass(1, inputs[0], sums, lattice[0]);
  if (slices > 1) {
    const Tile fewer = gpu.scratch(PixelType::float32, {lattice[0], rows, 3 * slices});
    pass(2, std::exchange(sums, fewer), fewer, lattice[0] * rows);
  }
  pass(0, sums, output, 1);
}

Image pull_on_controls(const Image& pairs, const Image& slopes, const Geometry& controls) {
  auto op = std::make_unique<PullOnControls>();
  op->lattice = pairs.geometry().size;
  op->to_controls = Ramp::between(pairs.geometry(), controls);
  return Node::computing("pull on controls", {controls, PixelType::float32, 3}, std::move(op),
                         {pairs, slopes});
}

}  // namespace voxlane
