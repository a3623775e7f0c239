#include "ops/separable/unfused_sum.hpp"

#include "core/border.hpp"
#include "graph/node.hpp"
#include "ops/stencil.hpp"

namespace voxlane {

Box UnfusedSum::input_box(int /*input*/, const Box& output, const Index& extent) const {
  return stencil_box(output, radius(), border, extent);
}

void UnfusedSum::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  constexpr int64_t tile_x = 64;
  constexpr int64_t rows = 4;
  gpu.launch(Kernel("ops/separable/unfused_sum.cl", "unfused_sum")
                 .define("Real", PixelType::float64)
                 .define("BORDER", static_cast<int>(border))
                 .define("ALONG", std::array{"x", "y", "z"}[axis])
                 .define("TILE_X", tile_x)
                 .define("ROWS", rows),
             {output.box.block_counts({tile_x, group_size / tile_x * rows, 1}),
              16 * group_size * rows * std::ssize(taps)},
             inputs[0], output, gpu.table(taps), static_cast<int>(radius()[axis]));
}

Image unfused_sum(std::string_view name, const Image& image, int axis, const Taps& taps,
                  Border border) {
  const Index radius = UnfusedSum(axis, taps, border).radius();
  return stencil(image, radius, border, [&](const Image& input, Border rule) {
    return Node::computing(name, Format::like(input, PixelType::float64),
                           std::make_unique<UnfusedSum>(axis, taps, rule), {input});
  });
}

}  // namespace voxlane
