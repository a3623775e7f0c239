// See information.hpp.
//
// Given: UNIT.

#define MAX_BINS 64

// The first of the four cells that a pair counts in, and how far beyond the second it lies.
FUNCTION int first_cell(float fixed_value, float moving_value, int bins, float* t) {
  const float position = fmin(fmax(moving_value, 0.0f), 1.0f) * (bins - 3);
  const int column = min((int)position, bins - 4);
  *t = position - column;
  return min(max((int)(fixed_value * bins), 0), bins - 1) * bins + column;
}

#ifdef KERNEL_count_pairs
// A group fills one histogram with a portion of one pose's pairs.
KERNEL void count_pairs(TILES, const int pairs, const int portion, const int bins) {
  SHARED u32 counts[MAX_BINS * MAX_BINS];
  const Int3 group = group_position(grid);
  for (int i = local_id(); i < bins * bins; i += GROUP_SIZE) counts[i] = 0;
  sync_group();
  GLOBAL const float* values = start_of(in) + group.y * pairs;
  const int end = min((group.x + 1) * portion, pairs);
  for (int i = group.x * portion + local_id(); i < end; i += GROUP_SIZE) {
    const float fixed_value = values[i];
    const float moving_value = values[in_at.plane + i];
    if (fixed_value != fixed_value) continue;
    float t, weights[4];
    const int cell = first_cell(fixed_value, moving_value, bins, &t);
    cubic_weights(t, weights);
    UNROLL
    for (int tap = 0; tap < 4; ++tap)
      atomic_add(&counts[cell + tap], (u32)fma(weights[tap], (float)UNIT, 0.5f));
  }
  sync_group();
  for (int i = local_id(); i < bins * bins; i += GROUP_SIZE)
    out[offset_of(out_at, i, group.x, group.y)] = counts[i];
}
#endif

#ifdef KERNEL_add_portions
// A group sums 32 cells over all portions.
KERNEL void add_portions(TILES) {
  SHARED u64 sums[GROUP_SIZE];
  const Int3 group = group_position(grid);
  const int item = local_id();
  const int cell = min(group.x * 32 + item % 32, in_at.extent.x - 1);
  u64 sum = 0;
  UNROLL_BY(8)
  for (int portion = item / 32; portion < in_at.extent.y; portion += GROUP_SIZE / 32)
    sum += in[offset_of(in_at, cell, portion, group.y)];
  sums[item] = sum;
  sync_group();
  if (item < 32 && group.x * 32 + item == cell) {
    for (int i = item + 32; i < GROUP_SIZE; i += 32) sum += sums[i];
    out[offset_of(out_at, cell, 0, group.y)] = (float)sum / UNIT;
  }
}
#endif

#ifdef KERNEL_score_histogram
// A group makes one pose's table.
KERNEL void score_histogram(TILES, const int normalized) {
  SHARED float margins[2 * MAX_BINS];  // of rows, and then of columns
  SHARED float sums[2 * GROUP_SIZE];
  const int pose = group_position(grid).x;
  const int item = local_id();
  const int bins = out_at.extent.x;
  GLOBAL const float* joint = in + offset_of(in_at, 0, 0, pose);
  GLOBAL float* table = out + offset_of(out_at, 0, 0, pose);

  const bool is_row = item < bins;
  float margin = 0;
  if (item < 2 * bins) {
    UNROLL_BY(8)
    for (int i = 0; i < bins; ++i)
      margin += joint[is_row ? item * bins + i : i * bins + item - bins];
    margins[item] = margin;
  }
  sync_group();
  float count = 0;
  for (int i = 0; i < bins; ++i) count += margins[i];
  const float one = 1 / fmax(count, 1.0f);
  const float least = one / 65536;

  const float term = -margin * one * log(margin * one + least);
  float joint_term = 0;
  for (int i = item; i < bins * bins; i += GROUP_SIZE)
    joint_term -= joint[i] * one * log(joint[i] * one + least);
  sums[item] = term;
  sums[GROUP_SIZE + item] = joint_term;
  sum_rows(sums, 2);
  const float margin_entropy = sums[0];
  const float joint_entropy = sums[GROUP_SIZE];

  const float ratio = joint_entropy > 0 ? margin_entropy / joint_entropy : 1;
  for (int i = item; i < bins * bins; i += GROUP_SIZE) {
    table[i] = (normalized ? ratio : 1) * log(joint[i] * one + least) -
               log(margins[bins + i % bins] * one + least);
  }
  const float metric = normalized ? ratio : margin_entropy - joint_entropy;
  if (item < bins) table[bins * bins + item] = item == 0 ? metric : item == 1 ? count : 0;
}
#endif

#ifdef KERNEL_look_up_slopes
KERNEL void look_up_slopes(TILES, INPUT(float, tables)) {
  const int number = item_number();
  if (number >= voxels_in(out_at)) return;
  const int bins = tables_at.extent.x;
  const int pose = number / (voxels_in(out_at) / tables_at.extent.z);
  const float fixed_value = start_of(in)[number];
  const float moving_value = start_of(in)[in_at.plane + number];
  float slope = 0;
  if (fixed_value == fixed_value) {
    float t;
    GLOBAL const float* gains =
        tables + offset_of(tables_at, first_cell(fixed_value, moving_value, bins, &t), 0, pose);
    // A cubic B-spline's slope is the quadratic one of its differences.
    const float s = 1 - t;
    slope = 0.5f * s * s * (gains[1] - gains[0]) + fma(s, t, 0.5f) * (gains[2] - gains[1]) +
            0.5f * t * t * (gains[3] - gains[2]);
  }
  start_of(out)[number] = slope * (bins - 3);
}
#endif
