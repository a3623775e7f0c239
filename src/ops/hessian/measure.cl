// A function of each voxel's Hessian; see measure.hpp. An item marches DEPTH voxels along z.
//
// Given: Real, KIND, DIMENSION, EXTENTS (how many eigenvalues are small), DIFFERENCES, WITH_SCALE,
// WITH_DIRECTION, DIRECTED, TILE_X, DEPTH.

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

// The nine voxels lie at `cells` in the tile's first slice.
FUNCTION InSlice differences_at(GLOBAL const In* in, Layout at, const Offset* cells, int z) {
  Real v[3][3];
  UNROLL
  for (int i = 0; i < 9; ++i) v[i / 3][i % 3] = in[cells[i] + (z - at.start.z) * (Offset)at.slice];
  const Real centre = v[1][1];
  const InSlice all = {centre,
                       v[1][2] - v[1][0],
                       v[2][1] - v[0][1],
                       (v[1][2] - centre) + (v[1][0] - centre),
                       (v[2][2] - v[2][0]) - (v[0][2] - v[0][0]),
                       (v[2][1] - centre) + (v[0][1] - centre)};
  return all;
}

KERNEL void hessian_measure(TILES, INPUT(Real, best), INPUT(Real, range), const Settings settings) {
  const Int3 start = block_start(grid, out_at, TILE_X, GROUP_SIZE / TILE_X, DEPTH);
  const int x = start.x + local_id() % TILE_X;
  const int y = start.y + local_id() / TILE_X;
  if (x >= out_at.end.x || y >= out_at.end.y) return;
  const bool reads_range = KIND == kind_frangi && settings.gamma == 0;
  const Real per_gamma = reads_range ? 2 / range[range_at.first + 1] : 1 / settings.gamma;

  const Int3 size = in_at.extent;
  Offset cells[9];
  UNROLL
  for (int i = 0; i < 9; ++i) {
    cells[i] = offset_of(in_at, min(max(x + i % 3 - 1, 0), size.x - 1),
                         min(max(y + i / 3 - 1, 0), size.y - 1), in_at.start.z);
  }
  InSlice below, here, above;
  if (DIFFERENCES) {
    here = differences_at(in, in_at, cells, max(start.z - 1, 0));
    above = differences_at(in, in_at, cells, start.z);
  }

  UNROLL_BY(2)
  for (int step = 0; step < DEPTH; ++step) {
    const int z = start.z + step;
    if (z >= out_at.end.z) break;
    Real tensor[6];
    if (DIFFERENCES) {
      below = here;
      here = above;
      if (DIMENSION == 3) above = differences_at(in, in_at, cells, min(z + 1, size.z - 1));
      tensor[0] = here.xx;
      tensor[1] = here.xy;
      tensor[2] = DIMENSION == 2 ? here.yy : above.x - below.x;
      tensor[3] = here.yy;
      tensor[4] = above.y - below.y;
      tensor[5] = (above.value - here.value) + (below.value - here.value);
    } else {
      UNROLL
      for (int i = 0; i < ENTRIES; ++i) {
        tensor[i] = in[offset_of(in_at, x, y, z) + i * (Offset)in_at.plane];
      }
    }
    Real kept[COMPONENTS];
    UNROLL
    for (int i = 0; i < COMPONENTS; ++i) {
      const Offset place = offset_of(best_at, x, y, z) + i * (Offset)best_at.plane;
      kept[i] = settings.follows_best != 0 ? best[place] : 0;
    }
    Real results[5];
    measure(tensor, per_gamma, &settings, results);
    const bool wins = KIND == kind_eigenvalues || results[0] > kept[0];
    UNROLL
    for (int i = 0; i < COMPONENTS; ++i) {
      out[offset_of(out_at, x, y, z) + i * (Offset)out_at.plane] =
          on_store(wins ? results[i] : kept[i], x, y, z, i);
    }
  }
}
