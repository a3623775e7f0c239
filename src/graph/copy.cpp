#include "graph/copy.hpp"

#include <algorithm>

#include "device/cpu/rows.hpp"
#include "device/hook.hpp"

namespace voxlane {

void Copy::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, row_blocks(output.box), [&](const Box& block) {
    // Rows that follow one another in every tile are taken as one long row.
    const auto unbroken = [&](const Tile& tile) { return tile.row_stride() == block.size[0]; };
    const auto reads_unbroken = [&](const Term& term) {
      return term.opcode != Opcode::voxel || unbroken(output.hook->inputs[term.a]);
    };
    const bool joined = unbroken(inputs[0]) && unbroken(output) &&
                        (!output.hook || std::ranges::all_of(output.hook->formula, reads_unbroken));
    const int64_t rows = joined ? block.size[1] : 1;
    for (int64_t z = block.start[2]; z < block.end(2); ++z) {
      for (int64_t y = block.start[1]; y < block.end(1); y += rows) {
        const Index first{block.start[0], y, z};
        store_values(inputs[0].host_at(first), inputs[0].type, rows * block.size[0], output, first);
      }
    }
  });
}

void Copy::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  constexpr int64_t tile_x = 64;
  constexpr int64_t rows = 8;
  gpu.launch(Kernel("graph/copy.cl", "copy").define("TILE_X", tile_x).define("ROWS", rows),
             {output.box.block_counts({tile_x, group_size / tile_x * rows, 1})}, inputs[0], output);
}

}  // namespace voxlane
