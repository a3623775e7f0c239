// Reads an image between its voxels; see sample.hpp. A group fills a compact block, so that what it
// reads stays in the cache however the transform turns it.
//
// Given: Real, Position (double), TAPS (along an axis: 1, 2 or 4), FLAT (for an input of one
// slice), Field, FIELD_COMPONENTS, BLOCK_X, BLOCK_Y, BLOCK_Z.

#define BLOCK_ROWS (BLOCK_Y * BLOCK_Z)
#define ROWS_AT_ONCE (GROUP_SIZE / BLOCK_X)

typedef struct {
  Position matrix[9], offset[3];
} Affine;

typedef struct {
  Affine to_point, transform;
  Position origin[3], to_index[9], of_displacement[9], lowest[3], beyond[3];
} Positions;

typedef struct ALIGNED(16) {
  Position start, span;
} RowOnAxis;

#define row_times(matrix, row, v)                                    \
  ((matrix)[3 * (row)] * (v)[0] + (matrix)[3 * (row) + 1] * (v)[1] + \
   (matrix)[3 * (row) + 2] * (v)[2])

FUNCTION void position_of(const Positions* all, int x, int y, int z, Position* position) {
  const Position voxel[3] = {(Position)x, (Position)y, (Position)z};
  Position point[3];
  Position moved[3];
  UNROLL
  for (int i = 0; i < 3; ++i)
    point[i] = row_times(all->to_point.matrix, i, voxel) + all->to_point.offset[i];
  UNROLL
  for (int i = 0; i < 3; ++i) {
    moved[i] =
        row_times(all->transform.matrix, i, point) + all->transform.offset[i] - all->origin[i];
  }
  UNROLL
  for (int i = 0; i < 3; ++i) position[i] = row_times(all->to_index, i, moved);
}

// The voxels that a position reads along one axis, as terms of their offsets, and how far it lies
// past the one before it.
typedef struct {
  Offset offsets[TAPS];
  Real fraction;
} Taps;

// One reflection is enough, but on an axis of one or two voxels.
FUNCTION int mirrored(int index, int extent) {
  return abs(extent - 1 - (int)abs(extent - 1 - (int)abs(index))) * (extent > 1);
}

// Whatever the position, they lie in the tile, from `start` to `end`.
FUNCTION Taps taps_at(Position position, int start, int end, int extent, Offset stride) {
  const Position before = floor(TAPS == 1 ? position + 0.5f : position);
  Taps taps;
  taps.fraction = (Real)(position - before);
  UNROLL
  for (int i = 0; i < TAPS; ++i) {
    const int index = TAPS == 4 ? mirrored((int)before + i - 1, extent) : (int)before + i;
    taps.offsets[i] = (min(max(index, start), end - 1) - start) * stride;
  }
  return taps;
}

// In this form a constant stays as it is.
FUNCTION Real blend(const Real* values, Real t) {
#if TAPS == 1
  return values[0];
#elif TAPS == 2
  return t > 0 ? fma(t, values[1] - values[0], values[0]) : values[0];
#else
  const Real rest = 1 - t;
  const Real sixth = (Real)1 / 6;
  const Real first = rest * rest * rest * sixth;
  const Real third = fma(fma((Real)0.5f, rest, -(Real)1), rest * rest, 4 * sixth);
  const Real last = t * t * t * sixth;
  return fma(first, values[0] - values[1],
             fma(last, values[3] - values[1], fma(third, values[2] - values[1], values[1])));
#endif
}

FUNCTION Real value_at(GLOBAL const In* in, Layout at, const Position* position HOOK_PARAMETERS) {
  const Taps x = taps_at(position[0], at.start.x, at.end.x, at.extent.x, 1);
  const Taps y = taps_at(position[1], at.start.y, at.end.y, at.extent.y, (Offset)at.row);
  const Taps z = taps_at(position[2], at.start.z, at.end.z, at.extent.z, (Offset)at.slice);
  Real slices[TAPS];
  UNROLL
  for (int k = 0; k < (FLAT ? 1 : TAPS); ++k) {
    Real rows[TAPS];
    UNROLL
    for (int j = 0; j < TAPS; ++j) {
      const Offset row = (Offset)at.first + (FLAT ? 0 : z.offsets[k]) + y.offsets[j];
      Real voxels[TAPS];
      UNROLL
      for (int i = 0; i < TAPS; ++i) voxels[i] = on_load(in[row + x.offsets[i]]);
      rows[j] = blend(voxels, x.fraction);
    }
    slices[k] = blend(rows, y.fraction);
  }
  return FLAT ? slices[0] : blend(slices, z.fraction);
}

KERNEL void sample(TILES, GLOBAL const Field* field, const Layout field_at, const Positions all,
                   const Real fill) {
  SHARED RowOnAxis rows[BLOCK_ROWS][3];
  const Int3 first = block_start(grid, out_at, BLOCK_X, BLOCK_Y, BLOCK_Z);
  for (int row = local_id(); row < BLOCK_ROWS; row += GROUP_SIZE) {
    Position start[3];
    Position end[3];
    position_of(&all, 0, first.y + row % BLOCK_Y, first.z + row / BLOCK_Y, start);
    position_of(&all, out_at.extent.x, first.y + row % BLOCK_Y, first.z + row / BLOCK_Y, end);
    UNROLL
    for (int i = 0; i < 3; ++i) {
      rows[row][i].start = start[i];
      rows[row][i].span = end[i] - start[i];
    }
  }
  sync_group();

  const int x = first.x + local_id() % BLOCK_X;
  if (x >= out_at.end.x) return;
  const Position share = (Position)x / out_at.extent.x;
  for (int row = local_id() / BLOCK_X; row < BLOCK_ROWS; row += ROWS_AT_ONCE) {
    const int y = first.y + row % BLOCK_Y;
    const int z = first.z + row / BLOCK_Y;
    if (y >= out_at.end.y || z >= out_at.end.z) continue;
    Position displacement[3] = {0, 0, 0};
    UNROLL
    for (int i = 0; i < FIELD_COMPONENTS; ++i) {
      displacement[i] = field[offset_of(field_at, x, y, z) + i * (Offset)field_at.plane];
    }
    Position position[3];
    bool is_inside = true;
    UNROLL
    for (int i = 0; i < 3; ++i) {
      const RowOnAxis axis = rows[row][i];
      position[i] = axis.start + share * axis.span;
      if (FIELD_COMPONENTS > 0) position[i] += row_times(all.of_displacement, i, displacement);
      is_inside &= (position[i] >= all.lowest[i]) & (position[i] < all.beyond[i]);
    }
    const Real value = is_inside ? value_at(in, in_at, position HOOK_ARGUMENTS) : fill;
    out[offset_of(out_at, x, y, z)] = on_store(value, x, y, z, 0);
  }
}
