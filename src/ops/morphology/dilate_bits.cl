// Dilates a packed mask by any shape that reaches at most 16 voxels along x; see Dilation::Move.
// An item merges the rows of one word in the middle of 64 bits, and spreads them there. What
// spreads beyond the word goes to its neighbours at the end. Each move stands for its mirror images
// along y and z too.
//
// Given: INVERTS.

typedef struct ALIGNED(16) {
  int y, z, spread, rows;
} Move;

// For a word whose rows all lie in `in`.
FUNCTION u32 rows_inside(GLOBAL const In* in, Layout at, Int3 word, Move move) {
  const Offset centre = offset_of(at, word.x, word.y, word.z);
  const Offset along_y = move.y * (Offset)at.row;
  const Offset below = centre - move.z * (Offset)at.slice;
  const Offset above = centre + move.z * (Offset)at.slice;
  return in[below - along_y] | in[below + along_y] | in[above - along_y] | in[above + along_y];
}

FUNCTION u32 rows_anywhere(GLOBAL const In* in, Layout at, Int3 word, Move move) {
  u32 merged = 0;
  UNROLL
  for (int side = 0; side < 4; ++side) {
    const u32 y = word.y + (side & 1 ? move.y : -move.y);
    const u32 z = word.z + (side & 2 ? move.z : -move.z);
    const u32 counts = (y < (u32)at.end.y) & (z < (u32)at.end.z) ? ~0u : 0;
    merged |= in[offset_of(at, word.x, y & counts, z & counts)] & counts;
  }
  return merged;
}

FUNCTION u64 dilated(GLOBAL const In* in, Layout at, Int3 word, GLOBAL const Move* moves, int count,
                     bool is_inside) {
  u64 bits = 0;
  for (int m = 0; m < count; ++m) {
    u32 merged = 0;
    UNROLL_BY(2)
    for (const int end = m + moves[m].rows; m < end; ++m) {
      merged |=
          is_inside ? rows_inside(in, at, word, moves[m]) : rows_anywhere(in, at, word, moves[m]);
    }
    const int spread = m < count ? moves[m].spread : 0;
    bits |= (u64)merged << 16;
    bits |= bits << spread | bits >> spread;
  }
  return bits;
}

// `to_words` leads from a voxel of the result to the bit, the row and the slice of `in`.
KERNEL void dilate_bits(TILES, const Int3 to_words, const Int3 radius,
                        GLOBAL const Move* __restrict__ moves, const int move_count,
                        GLOBAL const u32* is_grey, const int row_spares) {
  SHARED u64 spread[GROUP_SIZE];
  SHARED u32 results[GROUP_SIZE];
  WordPlace word = word_with_spares(grid, out_at, 1, row_spares);
  // PoCL miscompiles a return before the barriers.
  word.exists &= !*is_grey;
  const int window = word.first.x + to_words.x - 16;
  const int shift = window & 31;
  const Int3 own = {(window >> 5) + 1, word.first.y + to_words.y, word.first.z + to_words.z};
  const bool is_inside = (own.y >= radius.y) & (own.y + radius.y < in_at.end.y) &
                         (own.z >= radius.z) & (own.z + radius.z < in_at.end.z);
  const int count = (u32)own.x < (u32)in_at.end.x && !*is_grey ? move_count : 0;
  spread[local_id()] = is_inside ? dilated(in, in_at, own, moves, count, true)
                                 : dilated(in, in_at, own, moves, count, false);
  sync_group();

  const u64 before = own.x > 0 ? spread[max(local_id() - 1, 0)] : 0;
  const u64 after = own.x + 1 < in_at.end.x ? spread[min(local_id() + 1, GROUP_SIZE - 1)] : 0;
  const u32 bits = (u32)((before >> 32 | spread[local_id()] | after << 32) >> shift);
  results[local_id()] = INVERTS ? ~bits : bits;
  STORE_WORDS(word, (u8)(results[item] >> bit & 1));
}
