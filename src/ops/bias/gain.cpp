#include "ops/bias/gain.hpp"

namespace voxlane::bias {

Gain::Gain(const Lattice& lattice) {
  for (int axis = 0; axis < 3; ++axis) {
    places_.start[axis] = static_cast<float>(lattice.start[axis]);
    // An axis of one voxel may have any spacing.
    places_.rate[axis] = static_cast<float>(std::min<double>(lattice.rate[axis], most_controls));
  }
}

void Gain::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  constexpr int64_t tile_x = 64;
  constexpr int64_t depth = 16;
  gpu.launch(Kernel("ops/bias/gain.cl", "gain").define("TILE_X", tile_x).define("DEPTH", depth),
             {output.box.block_counts({tile_x, group_size / tile_x, depth})}, inputs[0], output,
             places_);
}

}  // namespace voxlane::bias
