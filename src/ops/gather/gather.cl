// Copies voxels. `offsets` holds a term of the source's place for each x, then each y, then each z
// of the output; a negative term means the fill value.
//
// Given: Value, TILE_X, ROWS, AXIS (along which a group's rows follow one another).

KERNEL void gather(TILES, GLOBAL const i64* __restrict__ offsets, const Value fill) {
  const Int3 group = group_position(grid);
  const int width = out_at.end.x - out_at.start.x;
  const int height = out_at.end.y - out_at.start.y;
  const int rows = AXIS == 1 ? height : out_at.end.z - out_at.start.z;
  const int step = GROUP_SIZE / TILE_X;
  const int x = group.x * TILE_X + local_id() % TILE_X;
  const int first_row = (AXIS == 1 ? group.y : group.z) * step * ROWS + local_id() / TILE_X;
  if (x >= width) return;

  in += in_at.first;
  const Int3 top = {out_at.start.x + x, out_at.start.y + (AXIS == 1 ? 0 : group.y),
                    out_at.start.z + (AXIS == 2 ? 0 : group.z)};
  out += offset_of(out_at, top.x, top.y, top.z);
  const i64 from_x = offsets[x];
  const i64 from_layer = offsets[width + (AXIS == 1 ? height + group.z : group.y)];
  offsets += width + (AXIS == 1 ? 0 : height);
  Value values[ROWS];
  UNROLL
  for (int i = 0; i < ROWS; ++i) {
    const i64 from_row = offsets[min(first_row + i * step, rows - 1)];
    values[i] = (from_x | from_row | from_layer) < 0
                    ? fill
                    : (Value)on_load(in[from_x + from_row + from_layer]);
  }
  UNROLL
  for (int i = 0; i < ROWS; ++i) {
    const int row = first_row + i * step;
    if (row >= rows) continue;
    out[row * (AXIS == 1 ? out_at.row : out_at.slice)] =
        on_store(values[i], top.x, top.y + (AXIS == 1 ? row : 0), top.z + (AXIS == 2 ? row : 0), 0);
  }
}
