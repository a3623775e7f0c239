// Packs a uint8 mask. Voxels pass through local memory, so that neighbouring items load
// neighbouring ones.
//
// Given: INVERTS, CHECKS (whether to report a voxel over 1).

// In words. An odd pitch spares bank conflicts.
#define PITCH 9
// Loads under way at once.
#define BATCH 16

#if CHECKS
KERNEL void pack_bits(TILES, GLOBAL u32* is_grey) {
#else
KERNEL void pack_bits(TILES) {
#endif
  SHARED WordSpan spans[GROUP_SIZE];
  SHARED u32 voxels[GROUP_SIZE * PITCH];
  const WordPlace word = own_word(grid, in_at);
  const WordSpan span = span_of(word, in_at);
  spans[local_id()] = span;
  sync_group();

  for (int top = team_start(); top < team_start() + 32; top += BATCH) {
    In loaded[BATCH];
    UNROLL
    for (int i = 0; i < BATCH; ++i) {
      loaded[i] = in[spans[top + i].offset + min(own_bit(), spans[top + i].length - 1)];
    }
    UNROLL
    for (int i = 0; i < BATCH; ++i) {
      ((LOCAL u8*)voxels)[(top + i) * 4 * PITCH + own_bit()] = (u8)on_load(loaded[i]);
    }
  }
  sync_group();

  u32 bits = 0;
  u32 seen = 0;
  UNROLL
  for (int i = 0; i < 8; ++i) {
    const u32 four = voxels[local_id() * PITCH + i];
    const u32 top_bits = (((four & 0x7f7f7f7fu) + 0x7f7f7f7fu) | four) & 0x80808080u;
    bits |= top_bits * 0x00204081u >> 28 << 4 * i;
    seen |= four;
  }
  if (!word.exists) return;
  out[out_at.first + word.number] = (INVERTS ? ~bits : bits) & up_to(span.length - 1);
#if CHECKS
  if (seen & 0xfefefefeu) atomic_max(is_grey, 1u);
#endif
}
