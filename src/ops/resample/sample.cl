// Reads an image between its voxels; see sample.hpp. A group fills a compact block, so that what it
// reads stays in the cache however the transform turns it.
//
// Given: Real, Position (double), TAPS (along an axis: 1, 2 or 4), FLAT (for an input of one
// slice), Field, FIELD_COMPONENTS, BLOCK_X, BLOCK_Y, BLOCK_Z, WARP_X (a warp's width),
// STAGED_PITCH and STAGED_CELLS (0, or the room in local memory for all that a block reads).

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

// The box that a block reads. It starts at the voxel before its first position plus `lead`.
typedef struct {
  Position lead[3];
  int size[3], unused;
} Reach;

// The positions that count, and whose taps need no border rule.
typedef struct {
  Position lowest[3], beyond[3];
} Interior;

#define lies_along(i, limits, p) (((p)[i] >= (limits).lowest[i]) & ((p)[i] < (limits).beyond[i]))
#define lies_in(limits, p) \
  (lies_along(0, limits, p) & lies_along(1, limits, p) & lies_along(2, limits, p))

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

// One reflection is enough, except on an axis of one or two voxels.
FUNCTION int mirrored(int index, int extent) {
  return abs(extent - 1 - (int)abs(extent - 1 - (int)abs(index))) * (extent > 1);
}

// Whatever the index, this lies in the tile.
#define tap_on(axis, index)                                                       \
  (min(max(TAPS == 4 ? mirrored(index, at.extent.axis) : (index), at.start.axis), \
       at.end.axis - 1) -                                                         \
   at.start.axis)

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

// `at` lays out `staged` if there is such a copy, and otherwise `in`.
FUNCTION Real value_at(GLOBAL const In* in, LOCAL const Real* staged, Layout at,
                       const Position* position, bool is_interior HOOK_PARAMETERS) {
  int first[3];
  Real fraction[3];
  UNROLL
  for (int i = 0; i < 3; ++i) {
    const Position before = floor(TAPS == 1 ? position[i] + 0.5f : position[i]);
    first[i] = (int)before - (TAPS == 4);
    fraction[i] = (Real)(position[i] - before);
  }
#define term_of(axis, index) (is_interior ? (index) - at.start.axis : tap_on(axis, index))
  Real slices[TAPS];
  UNROLL
  for (int k = 0; k < (FLAT ? 1 : TAPS); ++k) {
    Real rows[TAPS];
    UNROLL
    for (int j = 0; j < TAPS; ++j) {
      const Offset row = (Offset)at.first +
                         (FLAT ? 0 : term_of(z, first[2] + k) * (Offset)at.slice) +
                         term_of(y, first[1] + j) * (Offset)at.row;
      Real voxels[TAPS];
      UNROLL
      for (int i = 0; i < TAPS; ++i) {
        // A constant step is part of the instruction that loads.
        const int step = is_interior ? i : 0;
        const Offset place = row + term_of(x, first[0] + i - step);
        voxels[i] = STAGED_CELLS ? (staged + place)[step] : (Real)on_load((in + place)[step]);
      }
      rows[j] = blend(voxels, fraction[0]);
    }
    slices[k] = blend(rows, fraction[1]);
  }
  return FLAT ? slices[0] : blend(slices, fraction[2]);
}

#if STAGED_CELLS

// Brings the box into local memory, unless no position in it counts, and gives its layout there.
FUNCTION Layout stage_reach(LOCAL Real* staged, GLOBAL const In* in, Layout at,
                            const Positions* all, const Reach* reach, Int3 first HOOK_PARAMETERS) {
  Position position[3];
  position_of(all, first.x, first.y, first.z, position);
  int corner[3];
  bool counts = true;
  UNROLL
  for (int i = 0; i < 3; ++i) {
    const Position low = position[i] + reach->lead[i];
    counts &= (low < all->beyond[i]) & (low + reach->size[i] > all->lowest[i]);
    corner[i] = (int)floor(counts ? low : 0) - (TAPS == 4);
  }
  const int plane = STAGED_PITCH * reach->size[1];
  const int last = reach->size[2] - 1;
  for (int cell = local_id(); counts && cell < plane; cell += GROUP_SIZE) {
    const int x = corner[0] + min(cell % STAGED_PITCH, reach->size[0] - 1);
    const int y = corner[1] + cell / STAGED_PITCH;
    const Offset column = (Offset)at.first + tap_on(x, x) + tap_on(y, y) * (Offset)at.row;
    for (int top = 0; top <= last; top += 8) {
      In values[8];
      UNROLL
      for (int i = 0; i < 8; ++i) {
        values[i] = in[column + tap_on(z, corner[2] + min(top + i, last)) * (Offset)at.slice];
      }
      UNROLL
      for (int i = 0; i < 8; ++i) staged[cell + min(top + i, last) * plane] = on_load(values[i]);
    }
  }
  at.first = 0;
  at.row = STAGED_PITCH;
  at.slice = plane;
  at.start = int3_of(corner[0], corner[1], corner[2]);
  return at;
}

#endif

KERNEL void sample(TILES, GLOBAL const Field* field, const Layout field_at, const Positions all,
                   const Interior interior, const Reach reach, const Real fill) {
  SHARED RowOnAxis rows[BLOCK_ROWS][3];
  SHARED Real staged[at_least(STAGED_CELLS, 1)];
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
#if STAGED_CELLS
  const Layout at = stage_reach(staged, in, in_at, &all, &reach, first HOOK_ARGUMENTS);
#else
  const Layout at = in_at;
#endif
  sync_group();

  const int first_row = local_id() / WARP_X % ROWS_AT_ONCE;
  const int x = first.x + local_id() % WARP_X + local_id() / (WARP_X * ROWS_AT_ONCE) * WARP_X;
  int y = first.y + first_row % BLOCK_Y;
  int z = first.z + first_row / BLOCK_Y;
  if (x >= out_at.end.x || y >= out_at.end.y) return;
  const Position share = (Position)x / out_at.extent.x;
  // An item moves along z, or in a block of one slice along y.
  const int row_count = BLOCK_Z > 1 ? min(out_at.end.z - first.z, BLOCK_Z) * BLOCK_Y
                                    : min(out_at.end.y - first.y, BLOCK_Y);
  UNROLL_BY(1)
  for (int row = first_row; row < row_count; row += ROWS_AT_ONCE) {
    Position displacement[3] = {0, 0, 0};
    UNROLL
    for (int i = 0; i < FIELD_COMPONENTS; ++i) {
      displacement[i] = field[offset_of(field_at, x, y, z) + i * (Offset)field_at.plane];
    }
    Position position[3];
    UNROLL
    for (int i = 0; i < 3; ++i) {
      const RowOnAxis axis = rows[row][i];
      position[i] = axis.start + share * axis.span;
      if (FIELD_COMPONENTS > 0) position[i] += row_times(all.of_displacement, i, displacement);
    }
    Real value = fill;
    if (!STAGED_CELLS && lies_in(interior, position)) {
      value = value_at(in, staged, at, position, true HOOK_ARGUMENTS);
    } else if (lies_in(all, position)) {
      value = value_at(in, staged, at, position, STAGED_CELLS > 0 HOOK_ARGUMENTS);
    }
    out[offset_of(out_at, x, y, z)] = on_store(value, x, y, z, 0);
    y += BLOCK_Z > 1 ? 0 : ROWS_AT_ONCE;
    z += BLOCK_Z > 1 ? ROWS_AT_ONCE / BLOCK_Y : 0;
  }
}
