// An expression of the voxels at one place. An item makes ROWS voxels, all loaded before the first
// is stored.
//
// Given: Out, INPUTS (parameters), CONSTANTS (how many), TERMS (statements that end by setting
// `result`), TILE_X, ROWS.

#define at_least(a, b) ((a) < (b) ? (b) : (a))
#define at_most(a, b) ((a) > (b) ? (b) : (a))
// Without branches, which would keep each load waiting for the one before.
#define saturate(a, lowest, highest) rint(fmin(fmax((a) == (a) ? (a) : 0, lowest), highest))

typedef struct {
  u64 bits[CONSTANTS];
} Constants;

KERNEL void pointwise(const Grid grid, INPUTS, OUTPUT(Out, out), const Constants constants) {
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
    Out result;
    TERMS
    results[row] = result;
  }
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const int y = y0 + row * step;
    if (y < out_at.end.y) out[offset_of(out_at, x, y, z)] = results[row];
  }
}
