
#include "core/types.hpp"
#include "ops/march.hpp"
#include "ops/separable/separable.hpp"

namespace voxlane {
namespace {

Kernel kernel_for(std::string_view name, const SeparablePass& pass, const Tile& output) {
  return Kernel(fmt::format("ops/separable/{}.cl", name), name)
      .define("Real", output.type)
      .define("BORDER", static_cast<int>(pass.border()))
      .define("DIVIDES", pass.divisor() == 1 ? 0 : 1);
}

/// How short_taps.cl shares out its work.
struct Share {
  int64_t tile_x, rows, run;
  int groups_per_unit;

  int64_t tile_y() const { return group_size / tile_x * rows; }
};

/// Chosen by timing on an H100. An item holds 2 * radius * rows partial sums in
/// registers, so tiles shrink as the radius grows; a square one has the least halo.
Share share_for(const Index& radius, PixelType real) {
  if (real == PixelType::float64) return {32, 2, 4, radius[2] <= 2 ? 2 : 1};
  const int64_t largest = std::ranges::max(radius);
  if (largest <= 2) return {64, 8, 4, 3};
  if (largest <= 5) return {64, 4, 8, 3};
  if (radius[2] <= 2) return {32, 4, 8, 3};
  if (largest == 6) return {64, 6, 8, 2};
  return {32, 4, 8, radius[2] <= 10 ? 2 : 1};
}

template <class Real>
void run_short(Gpu& gpu, const SeparablePass& pass, const Tile& input, const Tile& output) {
  const auto [rx, ry, rz] = pass.radius();
  const Share share = share_for(pass.radius(), output.type);
  const Index tiles = output.box.block_counts({share.tile_x, share.tile_y(), 1});
  const int64_t depth = march_depth(tiles[2], 2 * rz, tiles[0] * tiles[1],
                                    int64_t{gpu.units()} * share.groups_per_unit);
  std::vector<Real> weights;
  for (int axis = 0; axis < 3; ++axis) {
    weights.insert(weights.end(), pass.taps(axis).begin(), pass.taps(axis).end());
  }
  gpu.launch(kernel_for("short_taps", pass, output)
                 .define("RX", rx)
                 .define("RY", ry)
                 .define("RZ", rz)
                 .define("TILE_X", share.tile_x)
                 .define("ROWS", share.rows)
                 .define("RUN", share.run)
                 .groups_per_unit(share.groups_per_unit),
             {{tiles[0], tiles[1], divide_up(tiles[2], depth)},
              2 * share.tile_x * share.tile_y() * (depth + 2 * rz) * std::ssize(weights)},
             input, output, weights, static_cast<Real>(pass.divisor()), static_cast<int>(depth));
}

template <class Real>
void run_long(Gpu& gpu, const SeparablePass& pass, int axis, const Tile& input,
              const Tile& output) {
  constexpr int64_t lines = 32;
  constexpr int64_t run = 64 / sizeof(Real);
  const Taps& taps = pass.taps(axis);
  Index block{1, 1, 1};
  block[axis] = group_size / lines * run;
  block[axis == 0 ? 1 : 0] = lines;
  gpu.launch(kernel_for("long_taps", pass, output)
                 .define("AXIS", axis)
                 .define("LINES", lines)
                 .define("RUN", run)
                 .define("SEGMENT", sizeof(Real) == 4 ? 96 : 32)
                 .groups_per_unit(sizeof(Real) == 4 ? 4 : 2),
             {output.box.block_counts(block), group_size * run * std::ssize(taps)}, input, output,
             gpu.table(std::vector<Real>(taps.begin(), taps.end())),
             static_cast<Real>(pass.divisor()), static_cast<int>(taps.size() / 2));
}

}  // namespace

void SeparablePass::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index radii = radius();
  const auto longest = static_cast<int>(std::ranges::max_element(radii) - radii.begin());
  with_real(output.type, [&]<class Real>(Real) {
    if (radii[longest] <= max_short_radius) {
      run_short<Real>(gpu, *this, inputs[0], output);
    } else {
      run_long<Real>(gpu, *this, longest, inputs[0], output);
    }
  });
}

}  // namespace voxlane
