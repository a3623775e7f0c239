// A separable filter of radius RX, RY, RZ in one pass over memory.
//
// A group owns TILE_X by TILE_Y voxels and marches along z. Each slice is staged in local memory
// while the next is fetched to registers. The x pass goes from local memory to local memory, the y
// pass ends in registers, and the z pass adds each slice to the partial sums that it belongs to.
//
// Given: Real, BORDER, DIVIDES, RX, RY, RZ, TILE_X, ROWS (an item's voxels along y in the y and
// z passes), RUN (its voxels along x in the x pass).

#define TILE_Y (GROUP_SIZE / TILE_X * ROWS)
#define STAGED_Y (TILE_Y + 2 * RY)
#define RUNS (TILE_X / RUN * STAGED_Y)
#define WINDOW ((RUN + 2 * RX + 3) / 4)

// In quads. Neighbouring items filter neighbouring rows, so an odd pitch spares bank conflicts.
#define STAGED_PITCH ((TILE_X + 2 * RX + 3) / 4 | 1)
#define FILTERED_PITCH (TILE_X / 4 | 1)
#define CELLS (4 * STAGED_PITCH * STAGED_Y)
#define FETCHES ((CELLS + GROUP_SIZE - 1) / GROUP_SIZE)

typedef QUAD_OF(Real) Quad;

typedef struct {
  Real x[2 * RX + 1], y[2 * RY + 1], z[2 * RZ + 1];
} Weights;

FUNCTION void filter_x(LOCAL const Quad* staged, const Weights* weights, LOCAL Quad* filtered) {
  UNROLL
  for (int first = 0; first < RUNS; first += GROUP_SIZE) {
    const u32 run = first + local_id();
    if (first + GROUP_SIZE > RUNS && run >= RUNS) continue;
    const int row = run % STAGED_Y;
    const int quad = run / STAGED_Y * (RUN / 4);
    Quad window[WINDOW];
    UNROLL
    for (int i = 0; i < WINDOW; ++i) window[i] = staged[row * STAGED_PITCH + quad + i];
    UNROLL
    for (int q = 0; q < RUN / 4; ++q) {
      Quad sum = {{0, 0, 0, 0}};
      UNROLL
      for (int k = 0; k <= 2 * RX; ++k) {
        UNROLL
        for (int i = 0; i < 4; ++i) {
          sum.at[i] = fma(weights->x[k], window[q + (i + k) / 4].at[(i + k) % 4], sum.at[i]);
        }
      }
      filtered[row * FILTERED_PITCH + quad + q] = sum;
    }
  }
}

// partial[row][k] is the sum of the first k + 1 taps of an output; the last one is finished.
FUNCTION void filter_y_and_z(LOCAL const Real* column, const Weights* weights,
                             Real (*partial)[2 * RZ + 1]) {
  Real line[ROWS + 2 * RY];
  UNROLL
  for (int i = 0; i < ROWS + 2 * RY; ++i) line[i] = column[i * 4 * FILTERED_PITCH];
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    Real sum = 0;
    UNROLL
    for (int k = 0; k <= 2 * RY; ++k) sum = fma(weights->y[k], line[row + k], sum);
    UNROLL
    for (int k = 2 * RZ; k > 0; --k) partial[row][k] = fma(weights->z[k], sum, partial[row][k - 1]);
    partial[row][0] = fma(weights->z[0], sum, (Real)0);
  }
}

KERNEL void short_taps(TILES, const Weights weights, const Real divisor, const int depth) {
  SHARED ALIGNED(16) Real staged[FETCHES * GROUP_SIZE];
  SHARED ALIGNED(16) Real filtered[4 * FILTERED_PITCH * STAGED_Y];

  const int item = local_id();
  const Int3 group = group_position(grid);
  const int x0 = out_at.start.x + group.x * TILE_X;
  const int y0 = out_at.start.y + group.y * TILE_Y;
  const int z0 = out_at.start.z + group.z * depth;
  const int z1 = min(z0 + depth, out_at.end.z);

  // Where this item's share of a slice comes from. Cells that no output needs repeat one that is.
  Offset source[FETCHES];
  u32 zeros = 0;
  UNROLL
  for (int i = 0; i < FETCHES; ++i) {
    const int cell = item + i * GROUP_SIZE;
    const int x = min(x0 - RX + cell % (4 * STAGED_PITCH), min(x0 + TILE_X, out_at.end.x) - 1 + RX);
    const int y = min(y0 - RY + cell / (4 * STAGED_PITCH), min(y0 + TILE_Y, out_at.end.y) - 1 + RY);
    source[i] = offset_of(in_at, border_index(x, in_at.extent.x), border_index(y, in_at.extent.y),
                          in_at.start.z);
    zeros |= (u32)(is_zero(x, in_at.extent.x) || is_zero(y, in_at.extent.y)) << i;
  }

  const int x = x0 + item % TILE_X;
  const int y = y0 + item / TILE_X * ROWS;
  // How many of this item's rows lie in the output.
  const int rows = x < out_at.end.x ? out_at.end.y - y : 0;
  LOCAL const Real* column = filtered + (y - y0) * 4 * FILTERED_PITCH + (x - x0);
  Offset target = offset_of(out_at, x, y, z0);

  Real partial[ROWS][2 * RZ + 1] = {{0}};
  In fetched[FETCHES];
  Offset slice = (border_index(z0 - RZ, in_at.extent.z) - in_at.start.z) * (Offset)in_at.slice;
  UNROLL
  for (int i = 0; i < FETCHES; ++i) fetched[i] = in[slice + source[i]];

  for (int z = z0 - RZ; z < z1 + RZ; ++z) {
    UNROLL
    for (int i = 0; i < FETCHES; ++i) {
      const bool zero = (zeros >> i & 1) || is_zero(z, in_at.extent.z);
      staged[item + i * GROUP_SIZE] = zero ? 0 : (Real)on_load(fetched[i]);
    }
    const int next = border_index(min(z + 1, z1 + RZ - 1), in_at.extent.z);
    slice = (next - in_at.start.z) * (Offset)in_at.slice;
    UNROLL
    for (int i = 0; i < FETCHES; ++i) fetched[i] = in[slice + source[i]];
    sync_group();

    filter_x((LOCAL Quad*)staged, &weights, (LOCAL Quad*)filtered);
    sync_group();
    filter_y_and_z(column, &weights, partial);
    if (z >= z0 + RZ) {
      GLOBAL Out* place = out + target;
      UNROLL
      for (int row = 0; row < ROWS; ++row, place += out_at.row) {
        const Real sum = partial[row][2 * RZ];
        if (row < rows) *place = on_store(DIVIDES ? sum / divisor : sum, x, y + row, z - RZ, 0);
      }
      target += (Offset)out_at.slice;
    }
  }
}
