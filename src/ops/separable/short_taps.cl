// A separable filter of radius RX, RY, RZ in one pass over memory.
//
// A group owns TILE_X by TILE_Y voxels and marches along z. Each slice is staged in local memory
// while the next is fetched to registers. The x pass goes from local memory to local memory, the y
// pass ends in registers, and the z pass adds each slice to the partial sums that it belongs to.
//
// Given: In, Real, BORDER, RX, RY, RZ, TILE_X, ROWS (voxels of a work-item along y).

#define TILE_Y (GROUP_SIZE / TILE_X * ROWS)
#define STAGED_X (TILE_X + 2 * RX)
#define STAGED_Y (TILE_Y + 2 * RY)
#define FETCHES ((STAGED_X * STAGED_Y + GROUP_SIZE - 1) / GROUP_SIZE)

// In the x pass an item makes RUN neighbouring voxels from WINDOW quads.
#ifndef RUN
#define RUN 8
#endif
#define WINDOW ((RUN + 2 * RX + 3) / 4)
#define RUNS (TILE_X / RUN * STAGED_Y)

// In quads. Neighbouring items work on neighbouring rows, so an odd pitch spares bank conflicts.
#define STAGED_PITCH ((STAGED_X + 3) / 4 | 1)
#define FILTERED_PITCH (TILE_X / 4 | 1)

typedef struct ALIGNED(16) {
  Real at[4];
} Quad;

typedef struct {
  Real x[2 * RX + 1], y[2 * RY + 1], z[2 * RZ + 1];
} Weights;

KERNEL void short_taps(const Grid grid, INPUT(In, in), OUTPUT(Real, out), const Weights weights,
                       const int depth) {
  SHARED Quad staged[STAGED_Y * STAGED_PITCH];
  SHARED Quad filtered[STAGED_Y * FILTERED_PITCH];

  const int item = local_id();
  const Int3 group = group_position(grid);
  const int x0 = out_at.start.x + group.x * TILE_X;
  const int y0 = out_at.start.y + group.y * TILE_Y;
  const int z0 = out_at.start.z + group.z * depth;
  const int z1 = min(z0 + depth, out_at.end.z);

  // Where this item's share of a slice comes from, and goes.
  Offset source[FETCHES];
  int place[FETCHES];
  u32 zeros = 0;
  UNROLL
  for (int i = 0; i < FETCHES; ++i) {
    const int cell = min(item + i * GROUP_SIZE, STAGED_X * STAGED_Y - 1);
    // A tile may overhang the output, where the input has nothing for it.
    const int x = min(x0 + cell % STAGED_X - RX, out_at.end.x - 1 + RX);
    const int y = min(y0 + cell / STAGED_X - RY, out_at.end.y - 1 + RY);
    source[i] = border_index(x, in_at.extent.x) - in_at.start.x +
                (border_index(y, in_at.extent.y) - in_at.start.y) * (Offset)in_at.row;
    place[i] = cell / STAGED_X * STAGED_PITCH * 4 + cell % STAGED_X;
    zeros |= (u32)(is_zero(x, in_at.extent.x) || is_zero(y, in_at.extent.y)) << i;
  }
  in += offset_of(in_at, in_at.start.x, in_at.start.y, 0);

  const int column = item % TILE_X;
  const int first_row = item / TILE_X * ROWS;
  const int rows = x0 + column < out_at.end.x ? out_at.end.y - y0 - first_row : 0;
  out += offset_of(out_at, x0 + column, y0 + first_row, z0);

  // partial[row][k] is the sum of the first k + 1 taps of an output that is still to come.
  Real partial[ROWS][2 * RZ + 1] = {{0}};
  In fetched[FETCHES];
  UNROLL
  for (int i = 0; i < FETCHES; ++i) {
    fetched[i] = (in + border_index(z0 - RZ, in_at.extent.z) * in_at.slice)[source[i]];
  }

  for (int z = z0 - RZ; z < z1 + RZ; ++z) {
    UNROLL
    for (int i = 0; i < FETCHES; ++i) {
      const bool zero = (zeros >> i & 1) || is_zero(z, in_at.extent.z);
      if (item + i * GROUP_SIZE < STAGED_X * STAGED_Y || i + 1 < FETCHES) {
        ((LOCAL Real*)staged)[place[i]] = zero ? 0 : (Real)fetched[i];
      }
    }
    sync_group();

    if (z + 1 < z1 + RZ) {
      GLOBAL const In* next = in + border_index(z + 1, in_at.extent.z) * in_at.slice;
      UNROLL
      for (int i = 0; i < FETCHES; ++i) fetched[i] = next[source[i]];
    }

    UNROLL
    for (int first = 0; first < RUNS; first += GROUP_SIZE) {
      const int run = first + item;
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
            sum.at[i] = fma(weights.x[k], window[q + (i + k) / 4].at[(i + k) % 4], sum.at[i]);
          }
        }
        filtered[row * FILTERED_PITCH + quad + q] = sum;
      }
    }
    sync_group();

    Real line[ROWS + 2 * RY];
    UNROLL
    for (int i = 0; i < ROWS + 2 * RY; ++i) {
      line[i] = ((LOCAL Real*)filtered)[(first_row + i) * FILTERED_PITCH * 4 + column];
    }
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
      Real sum = 0;
      UNROLL
      for (int k = 0; k <= 2 * RY; ++k) sum = fma(weights.y[k], line[row + k], sum);
      UNROLL
      for (int k = 2 * RZ; k > 0; --k) partial[row][k] = fma(weights.z[k], sum, partial[row][k - 1]);
      partial[row][0] = fma(weights.z[0], sum, (Real)0);
    }
    if (z >= z0 + RZ) {
      UNROLL
      for (int row = 0; row < ROWS; ++row) {
        if (row < rows) out[row * out_at.row] = partial[row][2 * RZ];
      }
      out += out_at.slice;
    }
  }
}
