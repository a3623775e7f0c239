// Range, sum and scatter of the finite values. Tallies are merged as in Chan, Golub and LeVeque,
// "Updating formulae and a pairwise algorithm for computing sample variances" (1979).
//
// Given: In, Real, MOMENTS (0 for the range alone).

typedef struct {
  Real min, max, count, sum, scatter;
} Tally;

FUNCTION Tally merged(Tally a, Tally b) {
  Tally both = {fmin(a.min, b.min), fmax(a.max, b.max), a.count + b.count, a.sum + b.sum,
                a.scatter + b.scatter};
  if (MOMENTS && a.count > 0 && b.count > 0) {
    const Real gap = a.sum / a.count - b.sum / b.count;
    both.scatter += gap * gap * (a.count * b.count / both.count);
  }
  return both;
}

// Merges the tallies of a group's items into one row of the output.
FUNCTION void store_merged(Tally own, LOCAL Tally* all, GLOBAL Real* row) {
  const int item = local_id();
  all[item] = own;
  for (int apart = GROUP_SIZE / 2; apart > 0; apart /= 2) {
    sync_group();
    if (item < apart) all[item] = merged(all[item], all[item + apart]);
  }
  if (item != 0) return;
  row[0] = all[0].min;
  row[1] = all[0].max;
  if (!MOMENTS) return;
  row[2] = all[0].count;
  row[3] = all[0].sum;
  row[4] = all[0].scatter;
}

// A group for each portion.
KERNEL void tally_portions(const Grid grid, INPUT(In, in), OUTPUT(Real, out), const int rows,
                           const int slices, const int components) {
  SHARED Tally all[GROUP_SIZE];
  const Int3 group = group_position(grid);
  const int y = out_at.start.y + group.y;
  const int z = out_at.start.z + group.z;
  const int length = in_at.extent.x * min(rows, in_at.extent.y - y * rows) *
                     min(slices, in_at.extent.z - z * slices);
  in += offset_of(in_at, 0, y * rows, z * slices);

  // Sums are taken about the first value, so that a large mean does not swamp a small variance.
  Tally own = {INFINITY, -INFINITY, 0, 0, 0};
  Real pivot = 0;
  int count = 0;
  for (int component = 0; component < components; ++component, in += in_at.plane) {
    for (int first = local_id(); first < length; first += 8 * GROUP_SIZE) {
      In values[8];
      UNROLL
      for (int i = 0; i < 8; ++i) values[i] = in[min(first + i * GROUP_SIZE, length - 1)];
      UNROLL
      for (int i = 0; i < 8; ++i) {
        const Real value = values[i];
        if (first + i * GROUP_SIZE >= length || !(fabs(value) < INFINITY)) continue;
        own.min = value < own.min ? value : own.min;
        own.max = value > own.max ? value : own.max;
        if (!MOMENTS) continue;
        if (count++ == 0) pivot = value;
        own.sum += value - pivot;
        own.scatter = fma(value - pivot, value - pivot, own.scatter);
      }
    }
  }
  if (count > 0) {
    own.count = count;
    own.scatter -= own.sum * own.sum / own.count;
    own.sum += pivot * own.count;
  }
  store_merged(own, all, out + offset_of(out_at, 0, y, z));
}

// One group.
KERNEL void merge_tallies(const Grid grid, INPUT(In, in), OUTPUT(Real, out)) {
  SHARED Tally all[GROUP_SIZE];
  Tally own = {INFINITY, -INFINITY, 0, 0, 0};
  for (i64 i = local_id() * in_at.row; i < in_at.plane; i += GROUP_SIZE * in_at.row) {
    GLOBAL const In* row = in + in_at.first + i;
    const Tally next = {(Real)row[0], (Real)row[1], MOMENTS ? (Real)row[2] : 0,
                        MOMENTS ? (Real)row[3] : 0, MOMENTS ? (Real)row[4] : 0};
    own = merged(own, next);
  }
  store_merged(own, all, out + out_at.first);
}
