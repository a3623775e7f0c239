// Given: Real, LOCAL_BINS (room for the counts in local memory, or 0 to count in the output); or
// COLUMNS.

#ifndef COLUMNS

#if LOCAL_BINS
#define COUNTS LOCAL
#else
#define COUNTS GLOBAL
#endif

// A bin is guessed by arithmetic and settled against the edges, so that no rounding can move a
// value across one.
FUNCTION void count(Real value, GLOBAL const Real* edges, int bins, Real lower, Real upper,
                    Real scale, COUNTS u32* counts) {
  if (!(value >= lower && value <= upper)) return;
  int bin = (int)fmin((value - lower) * scale, (Real)(bins - 1));
  while (value < edges[bin]) --bin;
  while (bin < bins - 1 && value >= edges[bin + 1]) ++bin;
  atomic_increment(&counts[bin]);
}

KERNEL void count_portions(PORTIONS, INPUT(Real, edges)) {
  const int bins = out_at.extent.x;
  GLOBAL u32* row = out + result_row();
#if LOCAL_BINS
  SHARED u32 counts[LOCAL_BINS];
#else
  GLOBAL u32* counts = row;
#endif
  for (int bin = local_id(); bin < bins; bin += GROUP_SIZE) counts[bin] = 0;
  sync_group_global();

  edges += edges_at.first;
  const Real lower = edges[0];
  const Real upper = edges[bins];
  const Real scale = bins / (upper - lower);
  FOR_EACH_VALUE(count(value, edges, bins, lower, upper, scale, counts));
#if LOCAL_BINS
  sync_group();
  for (int bin = local_id(); bin < bins; bin += GROUP_SIZE) row[bin] = counts[bin];
#endif
}

#else

// A group adds up COLUMNS bins.
KERNEL void add_counts(TILES) {
  SHARED u64 sums[GROUP_SIZE];
  const int item = local_id();
  const int bin = out_at.start.x + group_position(grid).x * COLUMNS + item % COLUMNS;
  in += offset_of(in_at, min(bin, out_at.end.x - 1), 0, 0);
  const i64 rows = (i64)in_at.extent.y * in_at.extent.z;
  u64 sum = 0;
  for (i64 row = item / COLUMNS; row < rows; row += GROUP_SIZE / COLUMNS)
    sum += in[row * in_at.row];
  sums[item] = sum;
  sync_group();

  if (item >= COLUMNS || bin >= out_at.end.x) return;
  for (int other = item + COLUMNS; other < GROUP_SIZE; other += COLUMNS) sum += sums[other];
  out[offset_of(out_at, bin, 0, 0)] = (u32)sum;
  out[offset_of(out_at, bin, 1, 0)] = (u32)(sum >> 32);
}

#endif
