// See tridiagonal.hpp. An item reduces a chunk in registers. Where a group holds whole lines, it
// solves for the chunks' ends by parallel cyclic reduction, so that memory is crossed once.
//
// Given: Real, ROWS, TASK, AXIS, CHUNK, CHUNKS (of one line in a group).

enum { rows_matrix, rows_diffusion, rows_uniform, rows_reduced };
enum { task_solve, task_reduce, task_expand };

#define LINES (GROUP_SIZE / CHUNKS)
// Neighbouring items are neighbours along x.
#define own_chunk() (AXIS == 0 ? local_id() % CHUNKS : local_id() / LINES)
#define own_line() (AXIS == 0 ? local_id() / CHUNKS : local_id() % LINES)
#define ITEMS_APART (AXIS == 0 ? 1 : LINES)
#define along(voxel) (AXIS == 0 ? (voxel).x : AXIS == 1 ? (voxel).y : (voxel).z)
#define across(voxel) (AXIS == 0 ? (voxel).y : (voxel).x)

typedef struct {
  Real l, u, e, d;
} Row;

// With a diagonal of 1.
FUNCTION Row normalised(Row row) {
  const Real scale = 1 / (row.l + row.u + row.e);
  const Row scaled = {row.l * scale, row.u * scale, row.e * scale, row.d * scale};
  return scaled;
}

// These eliminate a row's neighbour, which is normalised.
FUNCTION Row without_previous(Row row, Row other) {
  const Row rest = {row.l * other.l, row.u, fma(row.l, other.e, row.e), fma(row.l, other.d, row.d)};
  return rest;
}

FUNCTION Row without_next(Row row, Row other) {
  const Row rest = {row.l, row.u * other.u, fma(row.u, other.e, row.e), fma(row.u, other.d, row.d)};
  return rest;
}

// The group's lines, from the voxel `first`. `last_line` counts from there too.
typedef struct {
  Int3 first;
  int last_line;
} Lines;

FUNCTION Int3 voxel_of(Lines lines, int line, int position) {
  line = min(line, lines.last_line);
  return int3_of(AXIS == 0 ? position : lines.first.x + line,
                 AXIS == 1 ? position : lines.first.y + (AXIS == 0 ? line : 0),
                 AXIS == 2 ? position : lines.first.z);
}

FUNCTION Offset place_of(Layout at, Lines lines, int line, int position) {
  const Int3 voxel = voxel_of(lines, line, min(max(position, 0), along(at.extent) - 1));
  return offset_of(at, voxel.x, voxel.y, voxel.z);
}

// Along x, items reach memory in turns, a voxel each, and `shared` sorts these into their chunks.
#define cell_of(turn) (local_id() + (turn) * GROUP_SIZE)
#define line_of(turn) (AXIS == 0 ? cell_of(turn) / (CHUNKS * CHUNK) : own_line())
#define position_of(turn) \
  (along(lines.first) +   \
   (AXIS == 0 ? cell_of(turn) % (CHUNKS * CHUNK) : own_chunk() * CHUNK + (turn)))
#define turn_slot(turn) shared[cell_of(turn) + cell_of(turn) / CHUNK]
#define chunk_slot(i) shared[local_id() * (CHUNK + 1) + (i)]

#define turn_in(tile) tile[place_of(tile##_at, lines, line_of(i), position_of(i))]

FUNCTION void sort_into_chunks(Real* values, LOCAL Real* shared) {
  if (AXIS != 0) return;
  UNROLL
  for (int i = 0; i < CHUNK; ++i) turn_slot(i) = values[i];
  sync_group();
  UNROLL
  for (int i = 0; i < CHUNK; ++i) values[i] = chunk_slot(i);
  sync_group();
}

// Gives x at this chunk's last row, and in `before` at the row before its first, which is
// normalised.
FUNCTION Real solve_ends(Row first, Row last, LOCAL Row* shared, Real* before) {
  // Beyond a line's ends nothing is coupled, so any of its rows will do.
#define neighbour(by) \
  shared[local_id() + (min(max(own_chunk() + (by), 0), CHUNKS - 1) - own_chunk()) * ITEMS_APART]
  shared[local_id()] = first;
  sync_group();
  last = without_next(without_previous(last, first), neighbour(1));
  sync_group();
  for (int apart = 1; apart < CHUNKS; apart *= 2) {
    shared[local_id()] = normalised(last);
    sync_group();
    last = without_next(without_previous(last, neighbour(-apart)), neighbour(apart));
    sync_group();
  }
  last = normalised(last);
  shared[local_id()] = last;
  sync_group();
  *before = neighbour(-1).d;
  sync_group();
  return last.d;
}

#define SIDE_INPUT(name) GLOBAL const Real *name, const Layout name##_at

KERNEL void tridiagonal(TILES, SIDE_INPUT(lower), SIDE_INPUT(middle), SIDE_INPUT(upper),
                        SIDE_INPUT(ends), const Real coupling) {
  SHARED Real shared[GROUP_SIZE * (AXIS == 0 ? CHUNK + 1 : 4)];
  Lines lines;
  lines.first = block_start(grid, out_at, AXIS == 0 ? CHUNKS * CHUNK : LINES,
                            AXIS == 1   ? CHUNKS * CHUNK
                            : AXIS == 0 ? LINES
                                        : 1,
                            AXIS == 2 ? CHUNKS * CHUNK : 1);
  lines.last_line = across(out_at.end) - 1 - across(lines.first);
  const int start = along(lines.first) + own_chunk() * CHUNK;
  const int length = along(in_at.extent);

  Real d[CHUNK], l[CHUNK], e[CHUNK], u[CHUNK];
  const bool has_diagonals = ROWS == rows_matrix || ROWS == rows_reduced;
  UNROLL
  for (int i = 0; i < CHUNK; ++i) {
    d[i] = on_load(turn_in(in));
    if (ROWS != rows_uniform) e[i] = turn_in(middle);
    if (has_diagonals) l[i] = turn_in(lower);
    if (has_diagonals) u[i] = turn_in(upper);
  }
  sort_into_chunks(d, shared);
  if (ROWS != rows_uniform) sort_into_chunks(e, shared);
  if (has_diagonals) sort_into_chunks(l, shared);
  if (has_diagonals) sort_into_chunks(u, shared);

  Row rows[CHUNK];
  UNROLL
  for (int i = 0; i < CHUNK; ++i) {
    Row row = {coupling, coupling, 1, d[i]};
    if (ROWS == rows_diffusion) {
      const Real before =
          i > 0 ? e[max(i - 1, 0)] : middle[place_of(middle_at, lines, own_line(), start - 1)];
      const Real after = i < CHUNK - 1
                             ? e[min(i + 1, CHUNK - 1)]
                             : middle[place_of(middle_at, lines, own_line(), start + CHUNK)];
      row.l = (before + e[i]) * (coupling / 2);
      row.u = (e[i] + after) * (coupling / 2);
    } else if (has_diagonals) {
      row.l = ROWS == rows_matrix ? -l[i] : l[i];
      row.u = ROWS == rows_matrix ? -u[i] : u[i];
    }
    row.l = start + i > 0 && start + i < length ? row.l : 0;
    row.u = start + i < length - 1 ? row.u : 0;
    if (has_diagonals) row.e = ROWS == rows_matrix ? e[i] - row.l - row.u : e[i];
    // Rows beyond the line's end say x = 0.
    row.e = start + i < length ? row.e : 1;
    row.d = start + i < length ? row.d : 0;
    rows[i] = row;
  }
  // Afterwards an inner row couples the first and its next, and the first and the last each other.
  UNROLL
  for (int i = 1; i < CHUNK - 1; ++i) {
    rows[i] = normalised(rows[i]);
    rows[0] = without_next(rows[0], rows[i]);
    rows[i + 1] = without_previous(rows[i + 1], rows[i]);
  }

  const int end_row = start / CHUNK * 2;
  if (TASK == task_reduce) {
    if (own_line() > lines.last_line || start >= length) return;
    UNROLL
    for (int i = 0; i < 2; ++i) {
      GLOBAL Out* place = out + place_of(out_at, lines, own_line(), end_row + i);
      const Row row = rows[i * (CHUNK - 1)];
      place[0] = row.l;
      place[out_at.plane] = row.u;
      place[2 * out_at.plane] = row.e;
      place[3 * out_at.plane] = row.d;
    }
    return;
  }
  Real x[CHUNK];
  if (TASK == task_solve) {
    const Row first = normalised(rows[0]);
    Real before;
    x[CHUNK - 1] = solve_ends(first, rows[CHUNK - 1], (LOCAL Row*)shared, &before);
    x[0] = fma(first.l, before, fma(first.u, x[CHUNK - 1], first.d));
  } else {
    x[0] = ends[place_of(ends_at, lines, own_line(), end_row)];
    x[CHUNK - 1] = ends[place_of(ends_at, lines, own_line(), end_row + 1)];
  }
  UNROLL
  for (int i = CHUNK - 2; i > 0; --i)
    x[i] = fma(rows[i].u, x[i + 1], fma(rows[i].l, x[0], rows[i].d));

#if AXIS == 0
  UNROLL
  for (int i = 0; i < CHUNK; ++i) chunk_slot(i) = x[i];
  sync_group();
  // Unrolled whole, this would keep the loads' places in registers.
  UNROLL_BY(4)
#else
  UNROLL
#endif
  for (int i = 0; i < CHUNK; ++i) {
    if (line_of(i) > lines.last_line || position_of(i) >= length) continue;
    const Int3 voxel = voxel_of(lines, line_of(i), position_of(i));
    out[offset_of(out_at, voxel.x, voxel.y, voxel.z)] =
        on_store(AXIS == 0 ? turn_slot(i) : x[i], voxel.x, voxel.y, voxel.z, 0);
  }
}
