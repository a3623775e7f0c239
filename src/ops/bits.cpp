#include "ops/bits.hpp"

#include <bit>
#include <cstring>

#include "device/cpu/rows.hpp"
#include "ops/arguments.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

/// A bit for each of eight bytes that is not 0.
Word bits_of_eight(const std::uint8_t* bytes) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
  std::uint64_t eight = 0;
  std::memcpy(&eight, bytes, sizeof(eight));
  const std::uint64_t top_bits = (((eight & low_bits) + low_bits) | eight) & ~low_bits;
  return static_cast<Word>(top_bits * 0x0002040810204081 >> 56);
}

Kernel packing_kernel(bool checks, bool inverts) {
  return Kernel("ops/pack_bits.cl", "pack_bits")
      .include("ops/bits.cl")
      .define("CHECKS", checks ? 1 : 0)
      .define("INVERTS", inverts ? 1 : 0);
}

}  // namespace

Image as_mask(std::string_view op, const Image& image) {
  check_scalar(op, image);
  return image.type() == PixelType::uint8 ? image : image != 0;
}

void pack_row(const Tile& mask, Index first, int64_t count, Word* words) {
  constexpr int64_t most = 2048;
  std::array<std::uint8_t, most> bytes;
  for (int64_t done = 0; done < count; done += most, first[0] += most) {
    const int64_t length = std::min(most, count - done);
    load_row(mask, first, length, bytes.data());
    std::fill(bytes.begin() + length, bytes.begin() + round_up(length, word_bits), 0);
    for (const std::uint8_t* at = bytes.data(); at < bytes.data() + length; at += word_bits) {
      *words++ = bits_of_eight(at) | bits_of_eight(at + 8) << 8 | bits_of_eight(at + 16) << 16 |
                 bits_of_eight(at + 24) << 24;
    }
  }
}

void pack_bits(Gpu& gpu, const Tile& mask, const Tile& words) {
  gpu.launch(packing_kernel(false, false), word_grid(mask.box), mask, words);
}

Buffer pack_bits_checking(Gpu& gpu, const Tile& mask, const Tile& words, bool inverts) {
  Buffer is_grey = gpu.table(std::vector<Word>{0});
  gpu.launch(packing_kernel(true, inverts), word_grid(mask.box), mask, words, is_grey);
  return is_grey;
}

}  // namespace voxlane
