#include "ops/convolve/direct.hpp"
#include "ops/march.hpp"

namespace voxlane {
namespace {

/// How a kernel shares out its work: each item makes `rows` voxels along y.
struct TapShare {
  int64_t tile_x, rows;
  int groups_per_unit;
  bool unrolls_x = false;

  Index tile() const { return {tile_x, group_size / tile_x * rows, 1}; }
};

Kernel tap_kernel(std::string_view name, const TapShare& share, Border border, PixelType real) {
  return Kernel(fmt::format("ops/convolve/{}.cl", name), name)
      .define("Real", real)
      .define("BORDER", static_cast<int>(border))
      .define("TILE_X", share.tile_x)
      .define("ROWS", share.rows)
      .groups_per_unit(share.groups_per_unit);
}

/// Whether partial sums fit in registers, and a slice and the weights in local memory.
bool has_few_taps(const Footprint& kernel) {
  const auto [x, y, z] = kernel.size;
  return std::max(x, y) <= (z == 1 ? 25 : 17) && z <= 11 && kernel.taps() <= 11 * 11 * 11;
}

/// Chosen by timing on an H100. An item holds `rows` partial sums for each slice of the weights.
TapShare few_taps_share(const Index& taps, PixelType real) {
  if (real == PixelType::float64) return {32, 4, taps[2] <= 5 ? 2 : 1};
  if (std::ranges::max(taps) <= 3) return {64, 8, 3};
  if (taps[2] > 7) return {32, 8, 1};
  return {64, 8, 2, taps[2] > 3 && std::ranges::max(taps) <= 5};
}

void run_few_taps(Gpu& gpu, Border border, const Tile& input, const Tile& weights,
                  const Tile& output) {
  const auto [kx, ky, kz] = weights.extent;
  const TapShare share = few_taps_share(weights.extent, output.type);
  const Index tiles = output.box.block_counts(share.tile());
  const int64_t depth = march_depth(tiles[2], kz - 1, tiles[0] * tiles[1],
                                    int64_t{gpu.units()} * share.groups_per_unit);
  gpu.launch(tap_kernel("few_taps", share, border, output.type)
                 .define("KX", kx)
                 .define("KY", ky)
                 .define("KZ", kz)
                 .define("UNROLLS_X", share.unrolls_x ? 1 : 0),
             {{tiles[0], tiles[1], divide_up(tiles[2], depth)},
              group_size * share.rows * (depth + kz - 1) * (weights.box.count() + 16)},
             input, output, weights, static_cast<int>(depth));
}

void run_many_taps(Gpu& gpu, Border border, const Tile& input, const Tile& weights,
                   const Tile& output) {
  const bool is_single = output.type == PixelType::float32;
  const TapShare share{32, is_single ? 8 : 4, is_single ? 4 : 3};
  const int64_t patch = is_single ? 32 : 16;
  const int64_t patches = Box::whole(weights.box.block_counts({patch, patch, 1})).count();
  gpu.launch(tap_kernel("many_taps", share, border, output.type).define("PATCH", patch),
             {output.box.block_counts(share.tile()),
              group_size * share.rows * (weights.box.count() + 64 * patches)},
             input, output, weights);
}

}  // namespace

void DirectConvolution::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  (has_few_taps(kernel_) ? run_few_taps : run_many_taps)(gpu, border_, inputs[0], inputs[1],
                                                         output);
}

}  // namespace voxlane
