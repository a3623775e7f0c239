#pragma once

// A box of a mask as bits: 32 voxels along x to a word, the first in bit 0, and each row in whole
// words. bits.cl is the twin.

#include "device/gpu.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

using Word = std::uint32_t;
constexpr int64_t word_bits = 32;

/// The words of a box along each axis.
inline Index word_counts(const Box& box) {
  return box.block_counts({word_bits, 1, 1});
}

inline int64_t word_count(const Box& box) {
  return Box::whole(word_counts(box)).count();
}

/// An item for each word, and spares at both ends of each group and of each row.
inline Grid word_grid(const Box& box, int64_t word_cost = 512, int64_t group_spares = 0,
                      int64_t row_spares = 0) {
  const int64_t items = word_count(box) + 2 * row_spares * box.size[1] * box.size[2];
  return {{divide_up(items, group_size - 2 * group_spares), 1, 1}, word_cost * group_size};
}

/// A uint8 image that is 0 where `image` is. Throws Error for a vector image.
Image as_mask(std::string_view op, const Image& image);

/// Packs `count` voxels of a uint8 tile.
void pack_row(const Tile& mask, Index first, int64_t count, Word* words);

/// Packs the box of a uint8 tile into `words`, which has word_counts.
void pack_bits(Gpu& gpu, const Tile& mask, const Tile& words);

/// The same, with the zeros as the set bits if it `inverts`. Gives a table of one Word, which the
/// kernel sets if a voxel is over 1.
Buffer pack_bits_checking(Gpu& gpu, const Tile& mask, const Tile& words, bool inverts);

}  // namespace voxlane
