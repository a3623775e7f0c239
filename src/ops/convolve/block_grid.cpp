#include "ops/convolve/block_grid.hpp"

#include <bit>
#include <cmath>
#include <vector>

namespace voxlane {
namespace {

/// Complex values that stay in an H100's cache from one pass to the next.
constexpr int64_t fft_batch_values = int64_t{1} << 22;

/// Leaves room there for the kernel's spectrum.
constexpr int64_t small_block_values = fft_batch_values / 2;

/// For each value of a block and each level of its transform. Every device goes the same way, so
/// this lies between what a CPU and an H100 take.
constexpr double taps_for_a_level = 26;

/// What moving the values takes, in levels.
constexpr double other_levels = 20;

/// The next length that is 2, 3 or 5 times a power of two, which every library is quick at.
int64_t next_block_length(int64_t least, int64_t multiple) {
  const auto power = static_cast<int64_t>(std::bit_ceil<std::uint64_t>(std::max(least, multiple)));
  for (const int64_t shorter : {power / 8 * 5, power / 4 * 3}) {
    if (shorter >= least && shorter % multiple == 0) return shorter;
  }
  return power;
}

std::vector<int64_t> block_lengths(int axis, int64_t extent, int64_t taps) {
  if (axis == 2 && taps == 1) return {1};
  const int64_t multiple = axis == 2 ? 4 : BlockGrid::row_multiple;
  const int64_t enough = std::min(extent + taps - 1, std::max<int64_t>(4 * taps, 256));
  std::vector<int64_t> lengths{next_block_length(taps, multiple)};
  while (lengths.back() < enough)
    lengths.push_back(next_block_length(lengths.back() + 1, multiple));
  return lengths;
}

/// The least memory that tiles can run in is a few blocks. So a block outgrows the cache only to
/// be twice as long as the kernel.
bool has_lean_blocks(const BlockGrid& grid) {
  if (grid.block_values() <= small_block_values) return true;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.block[axis] > next_block_length(2 * grid.kernel.size[axis], BlockGrid::row_multiple)) {
      return false;
    }
  }
  return true;
}

}  // namespace

BlockGrid BlockGrid::best_for(const Index& image, const Footprint& kernel) {
  const auto lengths = [&](int axis) {
    return block_lengths(axis, image[axis], kernel.size[axis]);
  };
  std::vector<BlockGrid> grids;
  for (const int64_t z : lengths(2)) {
    for (const int64_t y : lengths(1)) {
      for (const int64_t x : lengths(0)) {
        // Of equals the first wins, which has the longest rows and the thinnest slabs.
        for (int pair_axis = 0; pair_axis < 3; ++pair_axis) {
          const BlockGrid grid{image, kernel, {x, y, z}, pair_axis};
          if (has_lean_blocks(grid)) grids.push_back(grid);
        }
      }
    }
  }
  return *std::ranges::min_element(grids, {}, &BlockGrid::cost);
}

Index BlockGrid::half() const {
  return {block[0] - kernel.size[0] + 1, block[1] - kernel.size[1] + 1,
          block[2] - kernel.size[2] + 1};
}

Index BlockGrid::cell() const {
  Index size = half();
  size[pair_axis] *= 2;
  return size;
}

Box BlockGrid::cells_of(const Box& box) const {
  const Index size = cell();
  Box cells;
  for (int axis = 0; axis < 3; ++axis) {
    cells.start[axis] = box.start[axis] / size[axis];
    cells.size[axis] = divide_up(box.end(axis), size[axis]) - cells.start[axis];
  }
  return cells;
}

Box BlockGrid::voxels_of(const Box& cells) const {
  const Box all = Box::whole(image);
  return all.block_at(cells.start, cell()).hull(all.block_at(cells.last(), cell()));
}

int64_t BlockGrid::batch() const {
  const int64_t most = std::max<int64_t>(fft_batch_values / block_values(), 1);
  return divide_up(cell_count(), divide_up(cell_count(), most));
}

double BlockGrid::cost() const {
  const auto values = static_cast<double>(block_values());
  // The kernel's own block is transformed one way only.
  const double blocks = static_cast<double>(cell_count()) + 0.5;
  return blocks * values * (std::log2(values) + other_levels) * taps_for_a_level;
}

}  // namespace voxlane
