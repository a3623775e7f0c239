// Dilates by any shape; see Dilation::Move. A group has a part of a few rows, and its halo along x.
//
// Given: what keys.cl needs, ROWS, CELLS (of each row, for each item).

#define SPAN (CELLS * GROUP_SIZE)
// clang-format off
#define FOR_EACH_CELL UNROLL for (int row = 0; row < ROWS; ++row) UNROLL for (int i = 0; i < CELLS; ++i)
// clang-format on
#define own_cell() (local_id() + i * GROUP_SIZE)

typedef struct ALIGNED(16) {
  int y, z, spread, rows;
} Move;

KERNEL void dilate_rows(TILES, const Int3 shift, const int radius,
                        GLOBAL const Move* __restrict__ moves, const int move_count) {
  SHARED Key staged[ROWS][SPAN];
  const Int3 first = block_start(grid, out_at, SPAN - 2 * radius, ROWS, 1);
  int source[CELLS];
  u32 beyond = 0;
  UNROLL
  for (int i = 0; i < CELLS; ++i) {
    const int x = min(first.x - radius + own_cell(), out_at.end.x - 1 + radius) + shift.x;
    source[i] = min(max(x, 0), in_at.extent.x - 1);
    beyond |= (u32)(x != source[i]) << i;
  }
  Key merged[ROWS][CELLS];
  FOR_EACH_CELL merged[row][i] = LOWEST_KEY;

  for (int m = 0; m < move_count; ++m) {
    for (const int rows_end = m + moves[m].rows; m < rows_end; ++m) {
      const u32 z = first.z + shift.z + moves[m].z;
      if (z >= (u32)in_at.extent.z) continue;
      FOR_EACH_CELL {
        const int y = min(first.y + row, out_at.end.y - 1) + shift.y + moves[m].y;
        const int inner_y = min(max(y, 0), in_at.extent.y - 1);
        const Key key = key_of(on_load(in[offset_of(in_at, source[i], inner_y, z)]));
        merged[row][i] = max(merged[row][i], (beyond >> i & 1) | (y != inner_y) ? LOWEST_KEY : key);
      }
    }
    const int spread = m < move_count ? moves[m].spread : 0;
    sync_group();
    FOR_EACH_CELL staged[row][own_cell()] = merged[row][i];
    sync_group();
    FOR_EACH_CELL {
      const Key before = staged[row][max(own_cell() - spread, 0)];
      const Key after = staged[row][min(own_cell() + spread, SPAN - 1)];
      merged[row][i] = max(merged[row][i], max(before, after));
    }
  }
  FOR_EACH_CELL {
    const int x = first.x - radius + own_cell();
    const int y = first.y + row;
    if (x < first.x || own_cell() >= SPAN - radius || x >= out_at.end.x || y >= out_at.end.y)
      continue;
    out[offset_of(out_at, x, y, first.z)] = on_store(value_of(merged[row][i]), x, y, first.z, 0);
  }
}
