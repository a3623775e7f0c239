// Replaces labels by their values. The value after the first `count` is for any other label.
//
// Given: ROWS, SEARCHES (whether a label's place is found in `labels`, and is not the label
// itself).

FUNCTION u32 place_of(u32 label, GLOBAL const u32* labels, u32 count) {
  if (!SEARCHES) return min(label, count);
  u32 first = 0;
  for (u32 left = count; left > 1; left -= left / 2) {
    first += labels[first + left / 2] <= label ? left / 2 : 0;
  }
  return labels[first] == label ? first : count;
}

KERNEL void look_up(TILES, GLOBAL const u32* labels, GLOBAL const u32* values, const u32 count) {
  const int step = GROUP_SIZE / 64;
  const Int3 first = block_start(grid, out_at, 64, step * ROWS, 1);
  const int x = first.x + local_id() % 64;
  const int y0 = first.y + local_id() / 64;
  if (x >= out_at.end.x) return;

  u32 found[ROWS];
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const int y = min(y0 + row * step, out_at.end.y - 1);
    found[row] = values[place_of((u32)on_load(in[offset_of(in_at, x, y, first.z)]), labels, count)];
  }
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const int y = y0 + row * step;
    if (y >= out_at.end.y) continue;
    out[offset_of(out_at, x, y, first.z)] = on_store(found[row], x, y, first.z, 0);
  }
}
