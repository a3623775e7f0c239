// Takes voxels through the store hook. An item makes ROWS of them, all loaded before the first is
// stored.
//
// Given: TILE_X, ROWS.

KERNEL void copy(TILES) {
  const Int3 group = group_position(grid);
  const int step = GROUP_SIZE / TILE_X;
  const int x = out_at.start.x + group.x * TILE_X + local_id() % TILE_X;
  const int y0 = out_at.start.y + group.y * step * ROWS + local_id() / TILE_X;
  const int z = out_at.start.z + group.z;
  if (x >= out_at.end.x) return;

  Out results[ROWS];
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const int y = min(y0 + row * step, out_at.end.y - 1);
    results[row] = on_store(in[offset_of(in_at, x, y, z)], x, y, z, 0);
  }
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const int y = y0 + row * step;
    if (y < out_at.end.y) out[offset_of(out_at, x, y, z)] = results[row];
  }
}
