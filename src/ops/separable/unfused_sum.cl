// Taps along one axis, first to last, with no fused multiply-add. An item makes ROWS voxels, whose
// neighbours come through the cache.
//
// Given: Real, BORDER, ALONG (x, y or z), TILE_X, ROWS.

KERNEL void unfused_sum(TILES, GLOBAL const Real* taps, const int radius) {
  const int step = GROUP_SIZE / TILE_X;
  const Int3 start = block_start(grid, out_at, TILE_X, step * ROWS, 1);
  const int x = start.x + local_id() % TILE_X;
  const int y0 = start.y + local_id() / TILE_X;
  if (x >= out_at.end.x) return;

  Real sums[ROWS] = {0};
  for (int offset = -radius; offset <= radius; ++offset) {
    const Real tap = taps[offset + radius];
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
      Int3 from = int3_of(x, min(y0 + row * step, out_at.end.y - 1), start.z);
      const int wanted = from.ALONG + offset;
      from.ALONG = border_index(wanted, in_at.extent.ALONG);
      const Real value = on_load(in[offset_of(in_at, from.x, from.y, from.z)]);
      sums[row] += tap * (is_zero(wanted, in_at.extent.ALONG) ? 0 : value);
    }
  }
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const int y = y0 + row * step;
    if (y < out_at.end.y)
      out[offset_of(out_at, x, y, start.z)] = on_store(sums[row], x, y, start.z, 0);
  }
}
