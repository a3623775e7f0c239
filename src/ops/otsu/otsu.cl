// Otsu, "A threshold selection method from gray-level histograms" (1979). otsu.cpp has the twin of
// each function.
//
// Given: Real, Wide (double), PADS_RANGE, TRUNCATES.

typedef struct {
  Wide lower, upper;
  int count;
} Bins;

FUNCTION Bins bins_of(GLOBAL const Real* range, int count) {
  Bins bins = {range[0], range[1], count};
  if (bins.lower > bins.upper) bins.lower = bins.upper = 0;
  const Wide padded = bins.upper + (bins.upper - bins.lower) / count / 100;
  if (PADS_RANGE && padded < INFINITY) bins.upper = padded;
  return bins;
}

FUNCTION Wide edge_of(Bins bins, int i) {
  if (i == bins.count) return bins.upper;
  const Wide width = bins.upper / bins.count - bins.lower / bins.count;
  const float rough = ((float)bins.upper - (float)bins.lower) / (float)bins.count;
  if (fabs((rough - width) * bins.count) < width / 2) return bins.lower + (float)i * rough;
  return fmin(fma((Wide)i, width, bins.lower), bins.upper);
}

// `in` is the range.
KERNEL void otsu_edges(TILES) {
  const Bins bins = bins_of(in + in_at.first, out_at.extent.x - 1);
  const int i = group_position(grid).x * GROUP_SIZE + local_id();
  if (i > bins.count) return;
  const Wide edge = edge_of(bins, i);
  Real near = (Real)edge;
  if (i == bins.count ? near > edge : near < edge) {
    near = nextafter(near, i == bins.count ? -(Real)INFINITY : (Real)INFINITY);
  }
  out[out_at.first + i] = near;
}

// The middle of a bin, as a share of the range.
FUNCTION Wide middle_of(Bins bins, int i) {
  const Wide middle = edge_of(bins, i) / 2 + edge_of(bins, i + 1) / 2;
  return (middle / 2 - bins.lower / 2) / (bins.upper / 2 - bins.lower / 2);
}

// One group. Its items weigh the bins, and then each adds them in the order that the CPU does.
KERNEL void otsu_level(TILES, INPUT(u32, counts)) {
  SHARED Wide weights[GROUP_SIZE];
  SHARED Wide moments[GROUP_SIZE];
  const Bins bins = bins_of(in + in_at.first, counts_at.extent.x);
  counts += counts_at.first;
  Wide total_weight = 0, total_moment = 0, weight = 0, moment = 0, best = 0;
  int best_bin = bins.count - 1;
  for (int pass = 0; pass < 2; ++pass) {
    total_weight = weight;
    total_moment = moment;
    weight = moment = 0;
    for (int first = 0; first < bins.count; first += GROUP_SIZE) {
      const int own = min(first + local_id(), bins.count - 1);
      weights[local_id()] = counts[own] + 0x1p32 * counts[counts_at.row + own];
      moments[local_id()] = weights[local_id()] * middle_of(bins, own);
      sync_group();
      for (int i = 0; i < min(GROUP_SIZE, bins.count - first); ++i) {
        weight += weights[i];
        moment += moments[i];
        if (weight == 0 || weight >= total_weight) continue;
        const Wide rest = total_weight - weight;
        const Wide gap = moment / weight - (total_moment - moment) / rest;
        const Wide between = weight * rest * gap * gap;
        best_bin = between > best ? first + i : best_bin;
        best = fmax(between, best);
      }
      sync_group();
    }
  }
  const Wide level = edge_of(bins, best_bin + 1);
  if (local_id() == 0) out[out_at.first] = (Real)(TRUNCATES ? trunc(level) : level);
}
