// A convolution with KX by KY by KZ weights, in one pass over memory.
//
// A group owns TILE_X by TILE_Y voxels and marches along z. Each slice is staged in local memory
// while the next is fetched to registers, and is added to the KZ partial sums that it belongs to.
//
// Given: Real, BORDER, KX, KY, KZ, TILE_X, ROWS (an item's voxels along y), UNROLLS_X.

#define TILE_Y (GROUP_SIZE / TILE_X * ROWS)
#define STAGED_X (TILE_X + KX - 1)
#define FETCHES ((STAGED_X * (TILE_Y + KY - 1) + GROUP_SIZE - 1) / GROUP_SIZE)
// Of the weights for one x.
#define QUADS ((KY * KZ + 3) / 4)

typedef QUAD_OF(Real) Quad;

// Adds the taps of one x, whose weights run along y and then z.
FUNCTION void add_column(LOCAL const Real* column, LOCAL const Quad* weights,
                         Real (*partial)[ROWS]) {
  Real line[ROWS + KY - 1];
  UNROLL
  for (int i = 0; i < ROWS + KY - 1; ++i) line[i] = column[i * STAGED_X];
  UNROLL
  for (int q = 0; q < QUADS; ++q) {
    const Quad quad = weights[q];
    UNROLL
    for (int i = 0; i < 4; ++i) {
      const int tap = 4 * q + i;
      if (tap >= KY * KZ) continue;
      UNROLL
      for (int row = 0; row < ROWS; ++row) {
        partial[tap / KY][row] = fma(quad.at[i], line[row + tap % KY], partial[tap / KY][row]);
      }
    }
  }
}

KERNEL void few_taps(TILES, INPUT(Real, taps), const int depth) {
  SHARED Real staged[FETCHES * GROUP_SIZE];
  SHARED ALIGNED(16) Real weights[KX * QUADS * 4];

  const int item = local_id();
  const Int3 first = block_start(grid, out_at, TILE_X, TILE_Y, depth);
  const int z_end = min(first.z + depth, out_at.end.z) + KZ / 2;

  for (int tap = item; tap < KX * KY * KZ; tap += GROUP_SIZE) {
    weights[tap % KX * QUADS * 4 + tap / KX] = taps[taps_at.first + (KX * KY * KZ - 1 - tap)];
  }

  // Where this item's share of a slice comes from. Cells that no output needs repeat one that is.
  Offset source[FETCHES];
  u32 zeros = 0;
  UNROLL
  for (int i = 0; i < FETCHES; ++i) {
    const int cell = item + i * GROUP_SIZE;
    const int x = min(first.x - (KX - 1) / 2 + cell % STAGED_X, out_at.end.x - 1 + KX / 2);
    const int y = min(first.y - (KY - 1) / 2 + cell / STAGED_X,
                      min(first.y + TILE_Y, out_at.end.y) - 1 + KY / 2);
    source[i] = offset_of(in_at, border_index(x, in_at.extent.x), border_index(y, in_at.extent.y),
                          in_at.start.z);
    zeros |= (u32)(is_zero(x, in_at.extent.x) || is_zero(y, in_at.extent.y)) << i;
  }

  const int x = first.x + item % TILE_X;
  const int y = first.y + item / TILE_X * ROWS;
  // How many of this item's rows lie in the output.
  const int rows = x < out_at.end.x ? out_at.end.y - y : 0;
  LOCAL const Real* column = staged + (y - first.y) * STAGED_X + (x - first.x);
  Offset target = offset_of(out_at, x, y, first.z);

  // partial[k] takes slice k of the weights next, so the last one is finished.
  Real partial[KZ][ROWS] = {{0}};
  In fetched[FETCHES];
  int z = first.z - (KZ - 1) / 2;
  Offset slice = (border_index(z, in_at.extent.z) - in_at.start.z) * (Offset)in_at.slice;
  UNROLL
  for (int i = 0; i < FETCHES; ++i) fetched[i] = in[slice + source[i]];

  for (; z < z_end; ++z) {
    UNROLL
    for (int i = 0; i < FETCHES; ++i) {
      const bool zero = (zeros >> i & 1) || is_zero(z, in_at.extent.z);
      staged[item + i * GROUP_SIZE] = zero ? 0 : (Real)on_load(fetched[i]);
    }
    const int next = border_index(min(z + 1, z_end - 1), in_at.extent.z);
    slice = (next - in_at.start.z) * (Offset)in_at.slice;
    UNROLL
    for (int i = 0; i < FETCHES; ++i) fetched[i] = in[slice + source[i]];
    sync_group();

#if UNROLLS_X
    UNROLL
#else
#pragma unroll 1
#endif
    for (int kx = 0; kx < KX; ++kx) {
      add_column(column + kx, (LOCAL const Quad*)weights + kx * QUADS, partial);
    }
    if (z - KZ / 2 >= first.z) {
      GLOBAL Out* place = out + target;
      UNROLL
      for (int row = 0; row < ROWS; ++row, place += out_at.row) {
        if (row < rows) *place = on_store(partial[KZ - 1][row], x, y + row, z - KZ / 2, 0);
      }
      target += (Offset)out_at.slice;
    }
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
      UNROLL
      for (int k = KZ - 1; k > 0; --k) partial[k][row] = partial[k - 1][row];
      partial[0][row] = 0;
    }
    sync_group();
  }
}
