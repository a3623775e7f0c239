#include "ops/speckle/windows.hpp"

#include <cmath>

#include "core/border.hpp"

namespace voxlane {
namespace {

bool holds_counts(PixelType type) {
  return type == PixelType::uint8 || type == PixelType::uint16;
}

}  // namespace

bool SpeckleWindows::is_plain(PixelType type) const {
  return holds_counts(type) && result == Result::squared_contrast && !has_dark && dark_level == 0 &&
         dark_variance == 0 && gain == 0 && saturation == HUGE_VAL;
}

bool SpeckleWindows::is_narrow(PixelType type) const {
  return is_plain(type) && type == PixelType::uint8 && count() <= 258;
}

double SpeckleWindows::rounding(PixelType type) const {
  const bool is_exact =
      holds_counts(type) && !has_dark && dark_level == std::floor(dark_level) && dark_variance == 0;
  return is_exact ? 0 : (width() * (frames + 1) + 2) * 0x1p-51;
}

Box SpeckleWindows::input_box(int input, const Box& output, const Index& extent) const {
  Box box = output;
  box.start[2] = input == 0 ? output.start[2] : 0;
  box.size[2] = input == 0 ? output.size[2] + frames - 1 : 1;
  return stencil_box(box, {radius, radius, 0}, border, extent);
}

Launch SpeckleWindows::launch(std::span<const Tile> inputs, const Tile& output) const {
  const Tile& input = inputs[0];
  const bool plain = is_plain(input.type);
  const bool narrow = is_narrow(input.type);
  const bool packed = narrow && width() * frames <= 8;
  const int rows = plain ? (packed ? 16 : 8) : 6;
  const Index block{int64_t{group_size - 2 * radius} / 8 * 8, rows, 1};
  const Grid grid{output.box.block_counts(block),
                  int64_t{group_size} * rows * (frames + 1) * (2 * width() + 16)};
  const Kernel kernel = Kernel("ops/speckle/windows.cl", "speckle_windows")
                            .define("Real", output.type)
                            .define("Sum", plain ? "u32" : "double")
                            .define("Square", plain ? (narrow ? "u32" : "u64") : "double")
                            .define("PLAIN", plain ? 1 : 0)
                            .define("PACKED", packed ? 1 : 0)
                            .define("HAS_DARK", has_dark ? 1 : 0)
                            .define("RESULT", static_cast<int>(result))
                            .define("TAKES_ROOT", takes_root ? 1 : 0)
                            .define("BORDER", static_cast<int>(border))
                            .define("RADIUS", radius)
                            .define("FRAMES", frames == 1 ? "1" : "frames")
                            .define("TILE_X", block[0])
                            .define("ROWS", rows)
                            .groups_per_unit(packed ? 5 : (narrow ? 3 : 2));
  if (plain) return {kernel, grid, input, output, frames, Turn{}};
  const std::vector<double> corrections{dark_level, dark_variance, dark_share(),
                                        gain,       saturation,    rounding(input.type)};
  if (!has_dark) return {kernel, grid, input, output, corrections, frames, Turn{}};
  return {kernel, grid, input, output, inputs[1], inputs[2], corrections, frames, Turn{}};
}

void SpeckleWindows::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  gpu.run(launch(inputs, output));
}

void SpeckleWindows::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, cpu_block(),
                     [&](const Box& block) { fill_block(inputs, output, block, {}); });
}

}  // namespace voxlane
