#include <fmt/format.h>

#include "ops/bits.hpp"
#include "ops/march.hpp"
#include "ops/morphology/dilation.hpp"
#include "ops/staged_block.hpp"

namespace voxlane {
namespace {

/// A word and its halo fit 64 bits.
bool may_use_bits(const Dilation& op) {
  return op.keys.type == PixelType::uint8 && op.radius[0] <= word_bits / 2 && !op.is_column();
}

Kernel dilation_kernel(const Dilation& op, std::string_view name) {
  Kernel kernel(fmt::format("ops/morphology/{}.cl", name), name);
  return op.keys.add_to(kernel);
}

/// Gives false, with nothing done, if the input holds more than 0 and 1.
bool dilate_bits(Gpu& gpu, const Dilation& op, const Tile& input, const Tile& output) {
  const Tile mask = input.window(op.input_box(0, output.box, input.extent));
  const Tile words = gpu.scratch(PixelType::uint32, word_counts(mask.box));
  KernelInt3 to_words = as_int3(op.shift);
  for (int axis = 0; axis < 3; ++axis) to_words[axis] -= static_cast<int>(mask.box.start[axis]);
  const std::vector moves = op.moves(input.extent, true);
  // Rows that start and end with the mask's have no word beyond them to read.
  const bool spans_mask =
      output.box.start[0] + to_words[0] == 0 && output.box.size[0] == mask.box.size[0];
  const int row_spares = spans_mask ? 0 : 1;
  // The host waits only before and after both kernels, so that the GPU is not idle between them.
  const Buffer table = gpu.table(moves);
  const Buffer is_grey = pack_bits_checking(gpu, mask, words, op.keys.descends);
  gpu.launch(Kernel("ops/morphology/dilate_bits.cl", "dilate_bits")
                 .include("ops/bits.cl")
                 .define("INVERTS", op.keys.descends ? 1 : 0),
             word_grid(output.box, 512 + 32 * std::ssize(moves), 1, row_spares), words, output,
             to_words, as_int3(op.radius), table, static_cast<int>(moves.size()), is_grey,
             row_spares);
  return gpu.read<Word>(is_grey)[0] == 0;
}

/// dilate_marching.cl's MERGE_RUNS: a run widens in each row that an item reads, and goes into the
/// layers whose row ends there.
std::string run_merging_code(const Dilation& op, int64_t rows) {
  const auto [rx, ry, rz] = op.radius;
  std::string code;
  for (int64_t y = -ry; y < rows + ry; ++y) {
    code += fmt::format("START({})", y);
    for (int64_t x = 0; x <= rx; ++x) {
      if (x > 0) code += fmt::format("WIDEN({},{})", y, x);
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t z = 0; z <= rz; ++z) {
          if (op.half_width(y - row, z) != x || op.half_width(y - row, z + 1) == x) continue;
          code += fmt::format("MERGE({},{})", row, z);
        }
      }
    }
  }
  return code;
}

/// How dilate_marching.cl shares out its work.
struct MarchingShare {
  int64_t tile_x, rows;
  int groups_per_unit;
};

/// An item has fewer rows where partial results fill its registers, and more where the halo costs
/// most. Small shapes leave room for more groups, to wait for memory. Chosen by timing on an H100.
MarchingShare marching_share(const Dilation& op) {
  const int64_t largest = std::ranges::max(op.radius);
  if (op.keys.kernel_key_bytes() == 8) return {32, largest <= 5 ? 2 : 1, 2};
  const bool is_box = op.shape == Shape::box;
  if (is_box && op.radius == Index{5, 5, 5}) return {64, 6, 2};
  if (largest <= 1) return {32, 4, 4};
  if (largest <= (is_box ? 4 : 3)) return {32, 4, 3};
  return {32, largest <= 5 ? 4 : 2, 2};
}

void dilate_marching(Gpu& gpu, const Dilation& op, const Tile& input, const Tile& output) {
  const auto [rx, ry, rz] = op.radius;
  const auto [tile_x, rows, groups_per_unit] = marching_share(op);
  const bool is_box = op.shape == Shape::box;
  const Index tiles = output.box.block_counts({tile_x, group_size / tile_x * rows, 1});
  const int64_t depth =
      march_depth(tiles[2], 2 * rz, tiles[0] * tiles[1], int64_t{gpu.units()} * groups_per_unit);
  gpu.launch(dilation_kernel(op, "dilate_marching")
                 .define("RX", rx)
                 .define("RY", ry)
                 .define("RZ", rz)
                 .define("TILE_X", tile_x)
                 .define("ROWS", rows)
                 .define("IS_BOX", is_box ? 1 : 0)
                 .define("MERGE_RUNS", is_box ? "" : run_merging_code(op, rows))
                 .groups_per_unit(groups_per_unit),
             {{tiles[0], tiles[1], divide_up(tiles[2], depth)},
              4 * (rx + 1) * (ry + 1) * group_size * rows * (depth + 2 * rz)},
             input, output, as_int3(op.shift), static_cast<int>(depth));
}

void dilate_rows(Gpu& gpu, const Dilation& op, const Tile& input, const Tile& output) {
  const int64_t halo = 2 * op.radius[0];
  const int64_t most = std::clamp<int64_t>(4 * halo, 1024, 4096);
  const int64_t cells = divide_up(std::min(output.box.size[0] + halo, most), group_size);
  const int64_t rows = std::clamp<int64_t>(12 / cells, 1, 4);
  const std::vector moves = op.moves(input.extent);
  gpu.launch(dilation_kernel(op, "dilate_rows")
                 .define("CELLS", cells)
                 .define("ROWS", rows)
                 .groups_per_unit(op.keys.kernel_key_bytes() == 4 && cells <= 12 ? 4 : 2),
             {output.box.block_counts({cells * group_size - halo, rows, 1}),
              8 * rows * cells * group_size * std::ssize(moves)},
             input, output, as_int3(op.shift), static_cast<int>(op.radius[0]), gpu.table(moves),
             static_cast<int>(moves.size()));
}

void dilate_columns(Gpu& gpu, const Dilation& op, const Tile& input, const Tile& output) {
  const int axis = op.radius[1] > 0 ? 1 : 2;
  Index block{64, group_size / 64, group_size / 64};
  block[axis] = 2 * op.radius[axis] + 1;
  gpu.launch(dilation_kernel(op, "dilate_columns").define("AXIS", axis),
             {output.box.block_counts(block), 32 * group_size * block[axis]}, input, output,
             static_cast<int>(op.shift[axis]), static_cast<int>(op.radius[axis]));
}

}  // namespace

int64_t Dilation::scratch_bytes(const Box& output, bool on_gpu) const {
  if (!on_gpu || !may_use_bits(*this)) return 0;
  return word_count(grown(output, radius)) * int64_t{sizeof(Word)};
}

void Dilation::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  if (is_column()) return dilate_columns(gpu, *this, inputs[0], output);
  if (may_use_bits(*this) && dilate_bits(gpu, *this, inputs[0], output)) return;
  const int most = shape == Shape::box ? max_marching_box : max_marching_ball;
  (std::ranges::max(radius) <= most ? dilate_marching : dilate_rows)(gpu, *this, inputs[0], output);
}

}  // namespace voxlane
