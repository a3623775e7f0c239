#include <limits>

#include "core/types.hpp"
#include "ops/separable/separable.hpp"

namespace voxlane {
namespace {

int64_t TUNE(const char* name, int64_t value) {
  const std::string text = os::environment(name);
  return text.empty() ? value : std::stoll(text);
}

Kernel kernel_for(std::string_view name, const SeparablePass& pass, const Tile& input,
                  const Tile& output) {
  return Kernel(fmt::format("ops/separable/{}.cl", name), name)
      .define("In", input.type)
      .define("Real", output.type)
      .define("BORDER", static_cast<int>(pass.border()));
}

/// The slices that a group marches through. Short marches repeat more of the halo; long ones may
/// leave multiprocessors idle in the last round.
int64_t march_depth(int64_t slices, int64_t halo, int64_t tiles, int64_t resident_groups) {
  int64_t best_depth = slices;
  int64_t best_cost = std::numeric_limits<int64_t>::max();
  for (int64_t marches = 1; marches <= std::min<int64_t>(slices, 512); ++marches) {
    const int64_t depth = divide_up(slices, marches);
    const int64_t rounds = divide_up(tiles * divide_up(slices, depth), resident_groups);
    const int64_t cost = rounds * (depth + halo + 2);
    if (cost < best_cost) std::tie(best_cost, best_depth) = std::pair(cost, depth);
  }
  return best_depth;
}

template <class Real>
void run_short(Gpu& gpu, const SeparablePass& pass, const Tile& input, const Tile& output) {
  const auto [rx, ry, rz] = pass.radius();
  const bool wide = sizeof(Real) == 8;
  const int64_t tile_x = TUNE("T_X", wide ? 32 : 64);
  const int64_t rows = TUNE("T_ROWS", wide ? 2 : 4);
  const int64_t groups_per_unit = TUNE("T_G", rz <= 4 && !wide ? 3 : (rz <= 8 && !wide ? 2 : 1));
  const int64_t tile_y = group_size / tile_x * rows;

  const Index tiles = output.box.block_counts({tile_x, tile_y, 1});
  const int64_t depth = TUNE("T_D", march_depth(tiles[2], 2 * rz, tiles[0] * tiles[1], gpu.units() * groups_per_unit));
  std::vector<Real> weights;
  for (int axis = 0; axis < 3; ++axis) {
    weights.insert(weights.end(), pass.taps(axis).begin(), pass.taps(axis).end());
  }
  const bool small_slices = input.slice_stride() <= std::numeric_limits<std::int32_t>::max();
  gpu.launch(kernel_for("short_taps", pass, input, output)
                 .define("Offset", small_slices ? "int" : "i64")
                 .define("RX", rx)
                 .define("RY", ry)
                 .define("RZ", rz)
                 .define("TILE_X", tile_x)
                 .define("ROWS", rows)
                 .define("RUN", TUNE("T_RUN", wide ? 4 : 8))
                 .define("GROUPS_PER_UNIT", groups_per_unit),
             {output.box.block_counts({tile_x, tile_y, depth}),
              2 * tile_x * tile_y * (depth + 2 * rz) * std::ssize(weights)},
             input, output, weights, static_cast<int>(depth));
}

template <class Real>
void run_long(Gpu& gpu, const SeparablePass& pass, int axis, const Tile& input, const Tile& output) {
  constexpr int64_t lines = 32;
  constexpr int64_t run = 64 / sizeof(Real);
  const Taps& taps = pass.taps(axis);
  Index block{1, 1, 1};
  block[axis] = group_size / lines * run;
  block[axis == 0 ? 1 : 0] = lines;
  gpu.launch(kernel_for("long_taps", pass, input, output)
                 .define("AXIS", axis)
                 .define("LINES", lines)
                 .define("RUN", run)
                 .define("GROUPS_PER_UNIT", TUNE("T_LG", 3))
                 .define("SEGMENT", sizeof(Real) == 4 ? 96 : 32),
             {output.box.block_counts(block), group_size * run * std::ssize(taps)}, input, output,
             gpu.table(std::vector<Real>(taps.begin(), taps.end())),
             static_cast<int>(taps.size() / 2));
}

}  // namespace

void SeparablePass::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index radii = radius();
  const auto longest = static_cast<int>(std::ranges::max_element(radii) - radii.begin());
  with_real(output.type, [&]<class Real>(Real) {
    if (radii[longest] <= max_short_radius) return run_short<Real>(gpu, *this, inputs[0], output);
    run_long<Real>(gpu, *this, longest, inputs[0], output);
  });
}

}  // namespace voxlane
