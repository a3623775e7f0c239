// Range, sum and scatter of the finite values. Tallies are merged as in Chan, Golub and LeVeque,
// "Updating formulae and a pairwise algorithm for computing sample variances" (1979).
//
// Given: Real, MOMENTS (0 for the range alone).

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

// Sums are taken about the first value, so that a large mean does not swamp a small variance.
FUNCTION void add_value(Real value, Tally* own, Real* pivot, int* count) {
  if (!(fabs(value) < INFINITY)) return;
  own->min = value < own->min ? value : own->min;
  own->max = value > own->max ? value : own->max;
  if (!MOMENTS) return;
  if ((*count)++ == 0) *pivot = value;
  own->sum += value - *pivot;
  own->scatter = fma(value - *pivot, value - *pivot, own->scatter);
}

KERNEL void tally_portions(PORTIONS) {
  SHARED Tally all[GROUP_SIZE];
  Tally own = {INFINITY, -INFINITY, 0, 0, 0};
  Real pivot = 0;
  int count = 0;
  FOR_EACH_VALUE(add_value(value, &own, &pivot, &count));
  if (count > 0) {
    own.count = count;
    own.scatter -= own.sum * own.sum / own.count;
    own.sum += pivot * own.count;
  }
  store_merged(own, all, out + result_row());
}

// One group.
KERNEL void merge_tallies(TILES) {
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
