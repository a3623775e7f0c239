#include "ops/hessian/measure.hpp"

#include "core/border.hpp"
#include "core/types.hpp"
#include "ops/march.hpp"

namespace voxlane {

Box HessianMeasure::input_box(int input, const Box& output, const Index& extent) const {
  if (follows_best && input == 0) return output;
  if (reads_range() && input == (follows_best ? 1 : 0)) return Box::whole(extent);
  return takes_differences ? stencil_box(output, {1, 1, 1}, Border::nearest, extent) : output;
}

int HessianMeasure::components() const {
  if (kind == Kind::eigenvalues) return dimension;
  return 1 + (scale ? 1 : 0) + (with_direction ? dimension : 0);
}

void HessianMeasure::check(std::string_view name) const {
  if (dimension == 2 && structure == Structure::sheet) fail("{}: a 2D image has no sheets", name);
  if (with_direction && structure == Structure::blob) fail("{}: a blob has no direction", name);
  for (const auto& [key, value] :
       {std::pair{"alpha", alpha}, {"beta", beta}, {"gamma", gamma.value_or(1)}}) {
    if (value >= 1e-15 && value <= 1e15) continue;
    fail("{}: {} must be from 1e-15 to 1e15, not {}", name, key, value);
  }
}

void HessianMeasure::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  constexpr int64_t tile_x = 64;
  // Two rows share their loads, where there are registers for both.
  const bool is_light = output.type == PixelType::float32 && !with_direction;
  const int64_t rows = is_light && !scale ? 2 : 1;
  const int groups_per_unit = is_light ? 3 : 2;
  Index block{tile_x, group_size / tile_x * rows, 1};
  const Index tiles = output.box.block_counts(block);
  // Longer marches were slower on an H100.
  constexpr int64_t deepest = 32;
  block[2] = std::min(deepest, march_depth(tiles[2], 0, tiles[0] * tiles[1],
                                           int64_t{gpu.units()} * groups_per_unit));
  std::vector settings{rate(alpha),      rate(beta),        gamma.value_or(0),     sign(),
                       scaled ? 1.0 : 0, scale.value_or(0), follows_best ? 1.0 : 0};
  settings.insert(settings.end(), gains.begin(), gains.end());
  with_real(output.type, [&]<class Real>(Real) {
    // An input that this op lacks is never read, so any other stands in for it.
    gpu.launch(Kernel("ops/hessian/measure.cl", "hessian_measure")
                   .include("ops/hessian/eigenvalues.cl")
                   .define("Real", output.type)
                   .define("KIND", static_cast<int>(kind))
                   .define("DIMENSION", dimension)
                   .define("EXTENTS", extents())
                   .define("DIFFERENCES", takes_differences ? 1 : 0)
                   .define("WITH_SCALE", scale ? 1 : 0)
                   .define("WITH_DIRECTION", with_direction ? 1 : 0)
                   .define("DIRECTED", directed())
                   .define("TILE_X", tile_x)
                   .define("ROWS", rows)
                   .groups_per_unit(groups_per_unit),
               {output.box.block_counts(block), 256 * Box::whole(block).count()}, inputs.back(),
               output, inputs.front(), inputs[follows_best ? 1 : 0],
               std::vector<Real>(settings.begin(), settings.end()), static_cast<int>(block[2]));
  });
}

}  // namespace voxlane
