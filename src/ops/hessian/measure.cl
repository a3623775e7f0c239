// A function of each voxel's Hessian; see measure.hpp. An item has ROWS voxels along y, and
// marches along z.
//
// Given: Real, KIND, DIMENSION, EXTENTS (how many eigenvalues are small), DIFFERENCES, WITH_SCALE,
// WITH_DIRECTION, DIRECTED, TILE_X, ROWS.

enum { kind_eigenvalues, kind_norm, kind_frangi, kind_sato };

#define ENTRIES (DIMENSION * (DIMENSION + 1) / 2)
#define LAST (DIMENSION - 1)
#define COMPONENTS \
  (KIND == kind_eigenvalues ? DIMENSION : 1 + WITH_SCALE + WITH_DIRECTION * DIMENSION)

typedef struct {
  Real alpha_rate, beta_rate, gamma, sign, is_scaled, scale, follows_best, gains[6];
} Settings;

// 1 - exp(x), which keeps its digits for faint structures.
FUNCTION Real rise(Real x) {
  if (sizeof(Real) == 8) return -expm1(x);
  return x > -0.02f ? -x * fma(x, fma(x, (Real)1 / 6, (Real)0.5f), (Real)1) : 1 - quick_exp(x);
}

// The square of magnitude number `i` over the geometric mean of the larger ones.
FUNCTION Real squared_ratio(const Real* values, int i) {
  return quick_divide(values[i] * values[i], fabs(values[i + 1] * values[LAST]));
}

// `contrast` is the values' unit over gamma.
FUNCTION Real frangi(const Real* values, Real contrast, const Settings* settings) {
  const Real strength = dot3(values[0], values[1], values[2], values[0], values[1], values[2]);
  Real measure = rise(-0.5f * contrast * contrast * strength);
#if EXTENTS < LAST
  measure *= rise(settings->alpha_rate * squared_ratio(values, EXTENTS));
#endif
#if EXTENTS > 0
  measure *= quick_exp(settings->beta_rate * squared_ratio(values, EXTENTS - 1));
#endif
  bool fits = true;
  UNROLL
  for (int i = EXTENTS; i < DIMENSION; ++i) fits &= values[i] > 0;
  return fits ? measure : 0;
}

FUNCTION void order_by_value(Real* a, Real* b) {
  const Real lower = fmin(*a, *b);
  *b = fmax(*a, *b);
  *a = lower;
}

// Leaves the values in rising order.
FUNCTION Real sato(Real* values, const Settings* settings) {
  order_by_value(values, values + 1);
  if (DIMENSION == 3) order_by_value(values + 1, values + 2);
  if (DIMENSION == 3) order_by_value(values, values + 1);
  Real exponent = 0;
  UNROLL
  for (int i = 0; i < EXTENTS; ++i) {
    const Real ratio = quick_divide(values[i], values[EXTENTS]);
    exponent += ratio * ratio * (ratio > 0 ? settings->alpha_rate : settings->beta_rate);
  }
  return values[EXTENTS] > 0 ? values[EXTENTS] * quick_exp(exponent) : 0;
}

// Fills `results`, and spoils `tensor`.
FUNCTION void measure(Real* tensor, Real per_gamma, const Settings* settings, Real* results) {
  Real unit = LEAST_UNIT;
  UNROLL
  for (int i = 0; i < ENTRIES; ++i) {
    tensor[i] *= settings->gains[i];
    unit = fmax(unit, fabs(tensor[i]));
  }
  const Real scale = quick_divide(settings->sign, unit);
  UNROLL
  for (int i = 0; i < ENTRIES; ++i) tensor[i] *= scale;
  if (KIND == kind_norm) {
    const Real* m = tensor;
    results[0] =
        unit * quick_sqrt(DIMENSION == 2 ? squared_norm(m[0], m[1], 0, m[2], 0, 0)
                                         : squared_norm(m[0], m[1], m[2], m[3], m[4], m[5]));
    return;
  }

  Real values[3] = {0, 0, 0};
  if (DIMENSION == 2) eigenvalues_2d(tensor, values);
  if (DIMENSION == 3) eigenvalues_3d(tensor, values);
  if (KIND == kind_eigenvalues) {
    UNROLL
    for (int i = 0; i < DIMENSION; ++i) results[i] = values[i] * unit;
    return;
  }
  if (KIND == kind_sato) results[0] = sato(values, settings) * unit;
  if (KIND == kind_frangi) {
    results[0] = frangi(values, unit * per_gamma, settings);
    if (settings->is_scaled != 0) results[0] *= values[LAST] * unit;
  }
  if (WITH_SCALE) results[1] = settings->scale;
  if (WITH_DIRECTION) eigenvector(tensor, DIMENSION, values[DIRECTED], results + 1 + WITH_SCALE);
}

// A voxel, and its differences within its slice.
typedef struct {
  Real value, x, y, xx, xy, yy;
} InSlice;

// An item's voxels, to be copied whole: of a loop that copies structs from one array to another,
// NVIDIA's OpenCL compiler keeps only the first.
typedef struct {
  InSlice rows[ROWS];
} Slice;

// With the rows before and after, the voxels lie at `cells` in the tile's first slice.
FUNCTION Slice differences_at(GLOBAL const In* in, Layout at, const Offset* cells, int z) {
  Real all[ROWS + 2][3];
  UNROLL
  for (int i = 0; i < 3 * (ROWS + 2); ++i) {
    all[i / 3][i % 3] = in[cells[i] + (z - at.start.z) * (Offset)at.slice];
  }
  Slice slice;
  UNROLL
  for (int row = 0; row < ROWS; ++row) {
    const Real *before = all[row], *own = all[row + 1], *after = all[row + 2];
    const InSlice found = {own[1],
                           own[2] - own[0],
                           after[1] - before[1],
                           (own[2] - own[1]) + (own[0] - own[1]),
                           (after[2] - after[0]) - (before[2] - before[0]),
                           (after[1] - own[1]) + (before[1] - own[1])};
    slice.rows[row] = found;
  }
  return slice;
}

FUNCTION void tensor_of(InSlice below, InSlice here, InSlice above, Real* tensor) {
  tensor[0] = here.xx;
  tensor[1] = here.xy;
  tensor[2] = DIMENSION == 2 ? here.yy : above.x - below.x;
  tensor[3] = here.yy;
  tensor[4] = above.y - below.y;
  tensor[5] = (above.value - here.value) + (below.value - here.value);
}

#define place_in(name, component) \
  name[offset_of(name##_at, x, y, z) + (component) * (Offset)name##_at.plane]

KERNEL void hessian_measure(TILES, INPUT(Real, best), INPUT(Real, range), const Settings settings,
                            const int depth) {
  const Int3 start = block_start(grid, out_at, TILE_X, GROUP_SIZE / TILE_X * ROWS, depth);
  const int x = start.x + local_id() % TILE_X;
  const int first_y = start.y + local_id() / TILE_X * ROWS;
  if (x >= out_at.end.x || first_y >= out_at.end.y) return;
  const bool reads_range = KIND == kind_frangi && settings.gamma == 0;
  const Real per_gamma = reads_range ? 2 / range[range_at.first + 1] : 1 / settings.gamma;

  const Int3 size = in_at.extent;
  Offset cells[3 * (ROWS + 2)];
  UNROLL
  for (int i = 0; i < 3 * (ROWS + 2); ++i) {
    const int y = min(max(first_y + i / 3 - 1, 0), min(out_at.end.y, size.y - 1));
    cells[i] = offset_of(in_at, min(max(x + i % 3 - 1, 0), size.x - 1), y, in_at.start.z);
  }
  Slice here = {{{0}}}, above = here;
  if (DIFFERENCES) {
    here = differences_at(in, in_at, cells, max(start.z - 1, 0));
    above = differences_at(in, in_at, cells, start.z);
  }

  const int end_z = min(start.z + depth, out_at.end.z);
  UNROLL_BY(2)
  for (int z = start.z; z < end_z; ++z) {
    const Slice below = here;
    here = above;
    if (DIFFERENCES && DIMENSION == 3) {
      above = differences_at(in, in_at, cells, min(z + 1, size.z - 1));
    }
    // A row beyond the end is worked out and dropped, so that no branch parts it from the others.
    Real kept[ROWS][COMPONENTS];
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
      const int y = min(first_y + row, out_at.end.y - 1);
      Real tensor[6], results[5];
      if (DIFFERENCES) tensor_of(below.rows[row], here.rows[row], above.rows[row], tensor);
      UNROLL
      for (int i = 0; !DIFFERENCES && i < ENTRIES; ++i) tensor[i] = place_in(in, i);
      UNROLL
      for (int i = 0; i < COMPONENTS; ++i)
        kept[row][i] = settings.follows_best != 0 ? place_in(best, i) : 0;
      measure(tensor, per_gamma, &settings, results);
      const bool wins = KIND == kind_eigenvalues || results[0] > kept[row][0];
      UNROLL
      for (int i = 0; i < COMPONENTS; ++i) kept[row][i] = wins ? results[i] : kept[row][i];
    }
    UNROLL
    for (int row = 0; row < ROWS; ++row) {
      const int y = first_y + row;
      UNROLL
      for (int i = 0; i < COMPONENTS; ++i) {
        if (row == 0 || y < out_at.end.y) place_in(out, i) = on_store(kept[row][i], x, y, z, i);
      }
    }
  }
}
