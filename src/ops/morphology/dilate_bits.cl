// Dilates a packed mask by any shape that reaches at most 16 voxels along x; see Dilation::Move.
//
// Given: INVERTS.

typedef struct ALIGNED(16) {
  int spread, y, z, rows;
} Move;

// `to_words` leads from a voxel of the result to the bit, the row and the slice of `in`.
KERNEL void dilate_bits(TILES, const Int3 to_words, GLOBAL const Move* __restrict__ moves,
                        const int move_count) {
  SHARED u32 results[GROUP_SIZE];
  const WordPlace word = own_word(grid, out_at);
  const int first_bit = word.first.x + to_words.x - 16;
  const int shift = first_bit & 31;
  int columns[3];
  u32 exists[3];
  UNROLL
  for (int i = 0; i < 3; ++i) {
    columns[i] = min(max((first_bit >> 5) + i, 0), in_at.end.x - 1);
    exists[i] = columns[i] == (first_bit >> 5) + i ? ~0u : 0;
  }

  u64 bits = 0;
  for (int m = 0; m < move_count; ++m) {
    u32 merged[3] = {0, 0, 0};
    const int rows_end = m + moves[m].rows;
    UNROLL_BY(4)
    for (; m < rows_end; ++m) {
      const Move move = moves[m];
      const u32 y = word.first.y + to_words.y + move.y;
      const u32 z = word.first.z + to_words.z + move.z;
      const u32 counts = (y < (u32)in_at.end.y) & (z < (u32)in_at.end.z) ? ~0u : 0;
      const Offset row = offset_of(in_at, 0, y & counts, z & counts);
      UNROLL
      for (int i = 0; i < 3; ++i) merged[i] |= in[row + columns[i]] & counts;
    }
    UNROLL
    for (int i = 0; i < 3; ++i) merged[i] &= exists[i];
    bits |= (merged[0] | (u64)merged[1] << 32) >> shift | (u64)merged[2] << 32 << (32 - shift);
    const int spread = m < move_count ? moves[m].spread : 0;
    bits |= bits << spread | bits >> spread;
  }
  results[local_id()] = INVERTS ? ~(u32)(bits >> 16) : (u32)(bits >> 16);
  STORE_WORDS(word, (u8)(results[item] >> own_bit() & 1));
}
