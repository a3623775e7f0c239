// Dilates a packed mask by any shape that reaches at most 16 voxels along x; see Dilation::Move.
// An item merges the rows of one word, and has the words on both sides from its neighbours. Each
// move stands for its mirror images along y and z too.
//
// Given: INVERTS.

typedef struct ALIGNED(16) {
  int spread, y, z, rows;
} Move;

// For a word whose rows all lie in `in`.
FUNCTION u32 merge_inside(GLOBAL const In* in, Layout at, Int3 word, GLOBAL const Move* moves,
                          int count) {
  const Offset centre = offset_of(at, word.x, word.y, word.z);
  u32 merged = 0;
  UNROLL_BY(2)
  for (int m = 0; m < count; ++m) {
    const Move move = moves[m];
    const Offset along_y = move.y * (Offset)at.row;
    const Offset below = centre - move.z * (Offset)at.slice;
    const Offset above = centre + move.z * (Offset)at.slice;
    merged |= in[below - along_y] | in[below + along_y] | in[above - along_y] | in[above + along_y];
  }
  return merged;
}

FUNCTION u32 merge_anywhere(GLOBAL const In* in, Layout at, Int3 word, GLOBAL const Move* moves,
                            int count) {
  u32 merged = 0;
  UNROLL_BY(1)
  for (int m = 0; m < count; ++m) {
    const Move move = moves[m];
    UNROLL
    for (int side = 0; side < 4; ++side) {
      const u32 y = word.y + (side & 1 ? move.y : -move.y);
      const u32 z = word.z + (side & 2 ? move.z : -move.z);
      const u32 counts = (y < (u32)at.end.y) & (z < (u32)at.end.z) ? ~0u : 0;
      merged |= in[offset_of(at, word.x, y & counts, z & counts)] & counts;
    }
  }
  return merged;
}

// `to_words` leads from a voxel of the result to the bit, the row and the slice of `in`.
KERNEL void dilate_bits(TILES, const Int3 to_words, const Int3 radius,
                        GLOBAL const Move* __restrict__ moves, const int move_count) {
  // Turns alternate between the two, which spares a barrier.
  SHARED u32 merged[2][GROUP_SIZE + 2];
  SHARED u32 results[GROUP_SIZE];
  const WordPlace word = word_with_spares(grid, out_at, 1);
  const int first_bit = word.first.x + to_words.x - 16;
  const int shift = first_bit & 31;
  const int column = (first_bit >> 5) + 1;
  const Int3 own = {min(max(column, 0), in_at.end.x - 1), word.first.y + to_words.y,
                    word.first.z + to_words.z};
  const bool is_inside = (own.y >= radius.y) & (own.y + radius.y < in_at.end.y) &
                         (own.z >= radius.z) & (own.z + radius.z < in_at.end.z);
  if (local_id() < 4) merged[local_id() / 2][local_id() % 2 * (GROUP_SIZE + 1)] = 0;

  u64 bits = 0;
  for (int m = 0, turn = 0; m < move_count; ++m, turn ^= 1) {
    const int rows = moves[m].rows;
    // With a branch between the two loops, PoCL 5's compiler crashes.
    const u32 middle = (merge_inside(in, in_at, own, moves + m, is_inside ? rows : 0) |
                        merge_anywhere(in, in_at, own, moves + m, is_inside ? 0 : rows)) &
                       (own.x == column ? ~0u : 0);
    m += rows;
    merged[turn][local_id() + 1] = middle;
    sync_group();
    bits |= (merged[turn][local_id()] | (u64)middle << 32) >> shift |
            (u64)merged[turn][local_id() + 2] << 32 << (32 - shift);
    const int spread = m < move_count ? moves[m].spread : 0;
    bits |= bits << spread | bits >> spread;
  }
  results[local_id()] = INVERTS ? ~(u32)(bits >> 16) : (u32)(bits >> 16);
  STORE_WORDS(word, (u8)(results[item] >> own_bit() & 1));
}
