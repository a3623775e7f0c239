// A convolution with weights of any size. A group makes TILE_X by TILE_Y voxels of one slice, and
// takes the weights a patch at a time. Each patch has a sum of its own, which keeps rounding low.
//
// Given: Real, BORDER, TILE_X, ROWS (an item's voxels along y), PATCH (a multiple of ROWS).

#define TILE_Y (GROUP_SIZE / TILE_X * ROWS)
#define STAGED_X (TILE_X + PATCH - 1)
#define STAGED_Y (TILE_Y + PATCH - 1)

// Adds `count` taps along y, of at most ROWS.
FUNCTION void add_run(LOCAL const Real* column, LOCAL const Real* weights, int count, Real* sums) {
  Real line[2 * ROWS - 1];
  UNROLL
  for (int i = 0; i < ROWS - 1; ++i) line[i] = column[i * STAGED_X];
  UNROLL
  for (int k = 0; k < ROWS; ++k) {
    if (k >= count) continue;
    line[ROWS - 1 + k] = column[(ROWS - 1 + k) * STAGED_X];
    UNROLL
    for (int row = 0; row < ROWS; ++row) sums[row] = fma(weights[k], line[row + k], sums[row]);
  }
}

KERNEL void many_taps(TILES, INPUT(Real, taps)) {
  SHARED Real staged[STAGED_X * STAGED_Y];
  SHARED Real weights[PATCH * PATCH];

  const int item = local_id();
  const Int3 size = taps_at.extent;
  const Int3 first = block_start(grid, out_at, TILE_X, TILE_Y, 1);
  const int own_x = item % TILE_X;
  const int own_y = item / TILE_X * ROWS;

  Real totals[ROWS] = {0};
  for (int kz = 0; kz < size.z; ++kz) {
    for (int ky = 0; ky < size.y; ky += PATCH) {
      for (int kx = 0; kx < size.x; kx += PATCH) {
        const int columns = min(size.x - kx, PATCH);
        const int rows = min(size.y - ky, PATCH);
        for (int i = item; i < columns * rows; i += GROUP_SIZE) {
          weights[i] = taps[offset_of(taps_at, size.x - 1 - kx - i / rows,
                                      size.y - 1 - ky - i % rows, size.z - 1 - kz)];
        }
        // Cells that no output needs repeat one that is.
        const int z = first.z - (size.z - 1) / 2 + kz;
        for (int cell = item; cell < STAGED_X * (TILE_Y + rows - 1); cell += GROUP_SIZE) {
          const int x =
              min(first.x - (size.x - 1) / 2 + kx + cell % STAGED_X, out_at.end.x - 1 + size.x / 2);
          const int y =
              min(first.y - (size.y - 1) / 2 + ky + cell / STAGED_X, out_at.end.y - 1 + size.y / 2);
          const In value =
              in[offset_of(in_at, border_index(x, in_at.extent.x), border_index(y, in_at.extent.y),
                           border_index(z, in_at.extent.z))];
          const bool zero = is_zero(x, in_at.extent.x) || is_zero(y, in_at.extent.y) ||
                            is_zero(z, in_at.extent.z);
          staged[cell] = zero ? 0 : (Real)on_load(value);
        }
        sync_group();

        Real sums[ROWS] = {0};
        for (int column = 0; column < columns; ++column) {
          for (int row = 0; row < rows; row += ROWS) {
            add_run(staged + (own_y + row) * STAGED_X + own_x + column,
                    weights + column * rows + row, rows - row, sums);
          }
        }
        UNROLL
        for (int row = 0; row < ROWS; ++row) totals[row] += sums[row];
        sync_group();
      }
    }
  }

  const int x = first.x + own_x;
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const int y = first.y + own_y + row;
    if (x >= out_at.end.x || y >= out_at.end.y) continue;
    out[offset_of(out_at, x, y, first.z)] = on_store(totals[row], x, y, first.z, 0);
  }
}
