// Undoes a field or a B-spline at each voxel; see unwarp.hpp. search-inl.hpp is the CPU's twin.
//
// Given: Position (double), TAPS (along an axis: 2 or 4), COMPONENTS (of the field), MAX_ROUNDS,
// STEPS_FROM_MIDDLE, LEAST_STEP_DIVISOR, MAX_STEP_FACTOR.

typedef struct {
  Position at[9];
} Matrix;

typedef struct {
  Position at[9], offset[3];
} Affine;

typedef struct {
  float to_index[9], to_move[9], first[3], last[3], last_cell[3], lowest[3], beyond[3], slack[3];
  float tolerance, precision;
} Search;

#define EACH_AXIS(i) \
  UNROLL             \
  for (int i = 0; i < 3; ++i)
#define row_times(matrix, row, v)      \
  fma((matrix)[3 * (row) + 2], (v)[2], \
      fma((matrix)[3 * (row) + 1], (v)[1], (matrix)[3 * (row)] * (v)[0]))
#define squared(v) row_times(v, 0, v)

FUNCTION void find_weights(float t, float* weights, float* slopes) {
  const float rest = 1 - t;
#if TAPS == 2
  weights[0] = rest;
  weights[1] = t;
  slopes[0] = -1;
  slopes[1] = 1;
#else
  weights[0] = rest * rest * rest * (1.0f / 6);
  weights[1] = fma(fma(0.5f, t, -1.0f), t * t, 2.0f / 3);
  weights[2] = fma(fma(0.5f, rest, -1.0f), rest * rest, 2.0f / 3);
  weights[3] = t * t * t * (1.0f / 6);
  slopes[0] = -0.5f * rest * rest;
  slopes[1] = fma(1.5f, t, -2.0f) * t;
  slopes[2] = fma(-1.5f, rest, 2.0f) * rest;
  slopes[3] = 0.5f * t * t;
#endif
}

// The field at whole + part, and in row c of `gradients` the slopes of its component c.
FUNCTION void read_field(GLOBAL const In* in, Layout at, const Search* search, const float* whole,
                         const float* part, float* value, float* gradients) {
  const Offset strides[3] = {(Offset)(at.extent.x > 1), at.extent.y > 1 ? (Offset)at.row : 0,
                             at.extent.z > 1 ? (Offset)at.slice : 0};
  float weights[3][TAPS];
  float slopes[3][TAPS];
  bool varies[3];
  Offset corner = (Offset)at.first;
  EACH_AXIS(i) {
    const float inside =
        fmin(fmax(part[i], search->first[i] - whole[i]), search->last[i] - whole[i]);
    const float cell = fmin(floor(inside), search->last_cell[i] - whole[i]);
    varies[i] = inside == part[i] && strides[i] > 0;
    find_weights(inside - cell, weights[i], slopes[i]);
    corner += (int)(whole[i] + cell - search->first[i]) * strides[i];
  }
  EACH_AXIS(c) {
    float sums[4] = {0, 0, 0, 0};
    UNROLL
    for (int k = 0; k < (c < COMPONENTS ? TAPS : 0); ++k) {
      float slice[3] = {0, 0, 0};
      UNROLL
      for (int j = 0; j < TAPS; ++j) {
        GLOBAL const In* row =
            in + (corner + c * (Offset)at.plane + k * strides[2] + j * strides[1]);
        float line = 0;
        float slope = 0;
        UNROLL
        for (int i = 0; i < TAPS; ++i) {
          const float tap = row[TAPS == 4 ? i : i * strides[0]];
          line = fma(weights[0][i], tap, line);
          slope = fma(slopes[0][i], tap, slope);
        }
        slice[0] = fma(weights[1][j], slope, slice[0]);
        slice[1] = fma(slopes[1][j], line, slice[1]);
        slice[2] = fma(weights[1][j], line, slice[2]);
      }
      sums[0] = fma(weights[2][k], slice[0], sums[0]);
      sums[1] = fma(weights[2][k], slice[1], sums[1]);
      sums[2] = fma(slopes[2][k], slice[2], sums[2]);
      sums[3] = fma(weights[2][k], slice[2], sums[3]);
    }
    value[c] = sums[3];
    EACH_AXIS(i) gradients[3 * c + i] = varies[i] ? sums[i] : 0;
  }
}

FUNCTION void find_step(const Search* search, const float* gradients, const float* miss,
                        float* step) {
  float m[9];
  EACH_AXIS(i) {
    const float column[3] = {search->to_index[i], search->to_index[3 + i], search->to_index[6 + i]};
    EACH_AXIS(c) m[3 * c + i] = row_times(gradients, c, column) + (c == i);
  }
  const float adjugate[9] = {
      m[4] * m[8] - m[5] * m[7], m[2] * m[7] - m[1] * m[8], m[1] * m[5] - m[2] * m[4],
      m[5] * m[6] - m[3] * m[8], m[0] * m[8] - m[2] * m[6], m[2] * m[3] - m[0] * m[5],
      m[3] * m[7] - m[4] * m[6], m[1] * m[6] - m[0] * m[7], m[0] * m[4] - m[1] * m[3]};
  const float determinant = m[0] * adjugate[0] + m[1] * adjugate[3] + m[2] * adjugate[6];
  EACH_AXIS(i) step[i] = row_times(adjugate, i, miss);
  const float divisor = fmax(determinant, sqrt(squared(step) / squared(miss)) / MAX_STEP_FACTOR);
  // Within a fold, going against the miss leads out of it.
  EACH_AXIS(i) step[i] = determinant > 0 ? -step[i] / divisor : -miss[i];
}

// Improves `move`, and says whether it then hits. `least` becomes its miss.
FUNCTION bool search_from(GLOBAL const In* in, Layout at, const Search* search, const float* whole,
                          const float* part, float* move, float* least) {
  float step[3] = {0, 0, 0};
  float share = 1;
  *least = INFINITY;
  UNROLL_BY(1)
  for (int round = 0; round < MAX_ROUNDS; ++round) {
    float trial[3], place[3], miss[3], gradients[9];
    EACH_AXIS(i) trial[i] = fma(share, step[i], move[i]);
    EACH_AXIS(i) place[i] = part[i] + row_times(search->to_index, i, trial);
    read_field(in, at, search, whole, place, miss, gradients);
    EACH_AXIS(i) miss[i] += trial[i];
    const float length = sqrt(squared(miss));
    const bool is_short = share * LEAST_STEP_DIVISOR <= 1 && length < INFINITY;
    if (!(length < *least * fma(-0.01f, share, 1.0f)) && !is_short) {
      share *= 0.5f;
      continue;
    }
    EACH_AXIS(i) move[i] = trial[i];
    *least = length;
    if (length <= fma(search->precision, sqrt(squared(move)), search->tolerance)) return true;
    find_step(search, gradients, miss, step);
    share = fmin(4 * share, 1.0f);
  }
  return false;
}

// The move that Newton's steps find from the middle of the field, without leaving it.
FUNCTION void from_middle(GLOBAL const In* in, Layout at, const Search* search, const float* whole,
                          const float* part, float* move) {
  float place[3];
  EACH_AXIS(i) place[i] = (search->first[i] + search->last[i]) / 2 - whole[i];
  UNROLL_BY(1)
  for (int round = 0;; ++round) {
    float way[3], miss[3], gradients[9], step[3];
    EACH_AXIS(i) way[i] = place[i] - part[i];
    EACH_AXIS(i) move[i] = row_times(search->to_move, i, way);
    if (round == STEPS_FROM_MIDDLE) return;
    read_field(in, at, search, whole, place, miss, gradients);
    EACH_AXIS(i) miss[i] += move[i];
    find_step(search, gradients, miss, step);
    EACH_AXIS(i) {
      const float next = place[i] + row_times(search->to_index, i, step);
      if (next == next)
        place[i] = fmin(fmax(next, search->first[i] - whole[i]), search->last[i] - whole[i]);
    }
  }
}

FUNCTION bool ends_inside(const Search* search, const float* whole, const float* part,
                          const float* move) {
  bool is_inside = true;
  EACH_AXIS(i) {
    const float place = part[i] + row_times(search->to_index, i, move);
    is_inside &= place >= search->lowest[i] - whole[i] - search->slack[i] &&
                 place <= search->beyond[i] - whole[i] + search->slack[i];
  }
  return is_inside;
}

// Gives the miss.
FUNCTION float find_move(GLOBAL const In* in, Layout at, const Search* search, const float* whole,
                         const float* part, float* move) {
  float least;
  const bool is_found = search_from(in, at, search, whole, part, move, &least);
  if (is_found && ends_inside(search, whole, part, move)) return least;

  float second[3], second_miss;
  from_middle(in, at, search, whole, part, second);
  if (search_from(in, at, search, whole, part, second, &second_miss) &&
      ends_inside(search, whole, part, second)) {
    EACH_AXIS(i) move[i] = second[i];
    return second_miss;
  }

  bool starts_inside = true;
  EACH_AXIS(i) {
    starts_inside &=
        !(part[i] < search->lowest[i] - whole[i] || part[i] > search->beyond[i] - whole[i]);
  }
  if (starts_inside) return is_found ? float_from_bits(0x7fc00000u) : fmin(least, 1e30f);
  EACH_AXIS(i) move[i] = 0;
  return 0;
}

KERNEL void unwarp(TILES, INPUT(float, earlier), const int has_earlier, const int block_y,
                   const Affine of_index, const Matrix of_displacement, const Matrix of_move,
                   const Search search) {
  const Int3 corner = block_start(grid, out_at, 8, block_y, GROUP_SIZE / 8 / block_y);
  const int x = corner.x + local_id() % 8;
  const int y = corner.y + local_id() / 8 % block_y;
  const int z = corner.z + local_id() / 8 / block_y;
  if (x >= out_at.end.x || y >= out_at.end.y || z >= out_at.end.z) return;

  Position so_far[4] = {0, 0, 0, 0};
  UNROLL
  for (int c = 0; c < 4; ++c) {
    if (has_earlier)
      so_far[c] = earlier[offset_of(earlier_at, x, y, z) + c * (Offset)earlier_at.plane];
  }
  const Position voxel[3] = {(Position)x, (Position)y, (Position)z};
  float whole[3], part[3];
  EACH_AXIS(i) {
    const Position position = row_times(of_index.at, i, voxel) + of_index.offset[i] +
                              row_times(of_displacement.at, i, so_far);
    whole[i] = floor(fmin(fmax((float)position, 0.0f), search.last[i]));
    part[i] = (float)(position - whole[i]);
  }
  float move[3] = {0, 0, 0};
  const float miss = find_move(in, in_at, &search, whole, part, move);
  const Position wide[3] = {move[0], move[1], move[2]};
  const Offset place = offset_of(out_at, x, y, z);
  EACH_AXIS(c) {
    out[place + c * (Offset)out_at.plane] = (float)(so_far[c] + row_times(of_move.at, c, wide));
  }
  out[place + 3 * (Offset)out_at.plane] = (float)so_far[3] + miss;
}
