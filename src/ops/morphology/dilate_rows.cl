// Dilates by any shape; see Dilation::Move. A group has a part of one row, and its halo along x.
//
// Given: what keys.cl needs, CELLS (for each item).

#define SPAN (CELLS * GROUP_SIZE)

typedef struct {
  int spread, y, z;
} Move;

KERNEL void dilate_rows(TILES, const Int3 shift, const int radius,
                        GLOBAL const Move* __restrict__ moves, const int move_count) {
  SHARED Key row[SPAN];
  const Int3 first = block_start(grid, out_at, SPAN - 2 * radius, 1, 1);
  Key merged[CELLS];
  int source[CELLS];
  u32 beyond = 0;
  UNROLL
  for (int i = 0; i < CELLS; ++i) {
    const int x =
        min(first.x - radius + local_id() + i * GROUP_SIZE, out_at.end.x - 1 + radius) + shift.x;
    source[i] = min(max(x, 0), in_at.extent.x - 1);
    beyond |= (u32)(x != source[i]) << i;
    merged[i] = LOWEST_KEY;
  }

  for (int m = 0; m < move_count;) {
    for (; m < move_count && moves[m].spread == 0; ++m) {
      const u32 y = first.y + shift.y + moves[m].y;
      const u32 z = first.z + shift.z + moves[m].z;
      if (y >= (u32)in_at.extent.y || z >= (u32)in_at.extent.z) continue;
      UNROLL
      for (int i = 0; i < CELLS; ++i) {
        const Key key = key_of(on_load(in[offset_of(in_at, source[i], y, z)]));
        merged[i] = max(merged[i], beyond >> i & 1 ? LOWEST_KEY : key);
      }
    }
    const int spread = m < move_count ? moves[m].spread : 0;
    ++m;
    sync_group();
    UNROLL
    for (int i = 0; i < CELLS; ++i) row[local_id() + i * GROUP_SIZE] = merged[i];
    sync_group();
    UNROLL
    for (int i = 0; i < CELLS; ++i) {
      const int cell = local_id() + i * GROUP_SIZE;
      merged[i] =
          max(merged[i], max(row[max(cell - spread, 0)], row[min(cell + spread, SPAN - 1)]));
    }
  }
  UNROLL
  for (int i = 0; i < CELLS; ++i) {
    const int cell = local_id() + i * GROUP_SIZE;
    const int x = first.x - radius + cell;
    if (cell < radius || cell >= SPAN - radius || x >= out_at.end.x) continue;
    out[offset_of(out_at, x, first.y, first.z)] =
        on_store(value_of(merged[i]), x, first.y, first.z, 0);
  }
}
