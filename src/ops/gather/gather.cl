// Copies voxels. `offsets` holds a term of the source's place for each x, then each y, then each z
// of the output; a negative term means the fill value.
//
// Given: Value, TILE_X, ROWS.

KERNEL void gather(TILES, GLOBAL const i64* __restrict__ offsets, const Value fill) {
  const Int3 group = group_position(grid);
  const int width = out_at.end.x - out_at.start.x;
  const int height = out_at.end.y - out_at.start.y;
  const int step = GROUP_SIZE / TILE_X;
  const int x = group.x * TILE_X + local_id() % TILE_X;
  const int y0 = group.y * step * ROWS + local_id() / TILE_X;
  if (x >= width) return;

  in += in_at.first;
  const Int3 top = {out_at.start.x + x, out_at.start.y, out_at.start.z + group.z};
  out += offset_of(out_at, top.x, top.y, top.z);
  const i64 from_x = offsets[x];
  const i64 from_z = offsets[width + height + group.z];
  Value values[ROWS];
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const i64 from_y = offsets[width + min(y0 + row * step, height - 1)];
    values[row] =
        (from_x | from_y | from_z) < 0 ? fill : (Value)on_load(in[from_x + from_y + from_z]);
  }
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const int y = y0 + row * step;
    if (y < height) out[y * out_at.row] = on_store(values[row], top.x, top.y + y, top.z, 0);
  }
}
