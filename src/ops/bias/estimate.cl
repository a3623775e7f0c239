// N4 on the samples; see estimate.hpp. estimate_cpu.cpp has the twin of each kernel. The logarithm
// of a sample that does not count is NaN.
//
// Given: estimate.hpp's constants, where BINS is GROUP_SIZE; MOST_CONTROLS of an axis; MOST_SAMPLES
// and MOST_ROWS of a band.

typedef struct {
  Int3 samples, controls, weights;
  int pitch, kind_stride, band_rows, bands, first;
  Int3 shift, coarser_controls;
} Level;

#define count_of(size) ((size).x * (size).y * (size).z)
#define in_bins(value) fmin(fmax(value, 0.0f), BINS - 1.0f - 1.0f / BIN_PARTS)

// Loads under way at once, for each item.
#define BATCH 8

#ifdef KERNEL_take_logs

FUNCTION u64 grade_weight(int grade, int top) {
  grade = min(grade, top);
  const u64 value = 16 + grade % 16;
  return (value * value << 24) >> min(2 * (top / 16 - grade / 16), 63);
}

// 0 if there is no sample.
FUNCTION int level_grade(LOCAL const u32* counts, u32 total, int highest) {
  if (total == 0) return 0;
  int top = highest;
  for (u32 above = counts[top]; above < min(total / 200 + 2, total);) above += counts[--top];
  u64 all = 0;
  for (int grade = highest; grade_weight(grade, top) > 0 && grade > 0; --grade) {
    all += counts[grade] * grade_weight(grade, top);
  }
  int grade = highest;
  for (u64 above = 0; 2 * (above += counts[grade] * grade_weight(grade, top)) < all;) --grade;
  return min(grade, top);
}

// One group.
KERNEL void take_logs(TILES, OUTPUT(u32, is_empty), const float darkest, const float brightest) {
  SHARED u32 counts[GRADES];
  SHARED u32 total, highest, found;
  const int samples = count_of(in_at.extent);
  in += in_at.first;
  out += out_at.first;
  for (int i = local_id(); i < GRADES; i += GROUP_SIZE) counts[i] = 0;
  if (local_id() == 0) total = highest = 0;
  sync_group();

  u32 own_total = 0, own_highest = 0;
  for (int first = local_id(); first < samples; first += BATCH * GROUP_SIZE) {
    float values[BATCH];
    UNROLL
    for (int i = 0; i < BATCH; ++i) values[i] = in[min(first + i * GROUP_SIZE, samples - 1)];
    UNROLL
    for (int i = 0; i < BATCH; ++i) {
      const u32 grade = (u32)bits_of_float(values[i]) >> GRADE_SHIFT;
      if (first + i * GROUP_SIZE >= samples || grade < 16 || grade >= GRADES) continue;
      atomic_increment(&counts[grade]);
      ++own_total;
      own_highest = max(own_highest, grade);
    }
  }
  atomic_add(&total, own_total);
  atomic_max(&highest, own_highest);
  sync_group();
  if (local_id() == 0) {
    found = level_grade(counts, total, highest);
    is_empty[is_empty_at.first] = total == 0;
  }
  sync_group();

  const float level = float_from_bits(found << GRADE_SHIFT);
  for (int first = local_id(); first < samples; first += BATCH * GROUP_SIZE) {
    float values[BATCH];
    UNROLL
    for (int i = 0; i < BATCH; ++i) values[i] = in[min(first + i * GROUP_SIZE, samples - 1)];
    UNROLL
    for (int i = 0; i < BATCH; ++i) {
      const float value = values[i];
      const bool counts_too =
          value > 0 && value >= darkest * level && value / brightest <= level && value < INFINITY;
      const float bin = log(value / level) * (1 / BIN_WIDTH) + LEVEL_BIN;
      if (first + i * GROUP_SIZE >= samples) continue;
      out[first + i * GROUP_SIZE] = counts_too ? bin : float_from_bits(0x7fc00000);
    }
  }
}

#endif
#ifdef KERNEL_count_logs

// A group takes the field off a band's logarithms, and adds them to the histogram.
KERNEL void count_logs(TILES, INPUT(float, table), INPUT(float, controls), OUTPUT(u32, counts),
                       const Level level) {
  SHARED float plane[MOST_CONTROLS * MOST_CONTROLS];
  SHARED float lines[MOST_ROWS * MOST_CONTROLS];
  SHARED u32 own_counts[BINS];
  const Int3 size = level.controls;
  const int y = group_position(grid).y * level.band_rows;
  const int z = group_position(grid).z;
  const int rows = min(level.band_rows, level.samples.y - y);
  table += table_at.first;
  controls += controls_at.first + level.first;
  in += offset_of(in_at, 0, y, z);
  out += offset_of(out_at, 0, y, z);

  own_counts[local_id()] = 0;
  for (int i = local_id(); i < size.x * size.y; i += GROUP_SIZE) {
    float sum = 0;
    for (int c = 0; c < size.z; ++c) {
      sum =
          fma(table[level.weights.z + c * level.pitch + z], controls[c * size.x * size.y + i], sum);
    }
    plane[i] = sum;
  }
  sync_group();

  for (int i = local_id(); i < rows * size.x; i += GROUP_SIZE) {
    GLOBAL const float* weights = table + level.weights.y + y + i / size.x;
    float sum = 0;
    for (int c = 0; c < size.y; ++c) {
      sum = fma(weights[c * level.pitch], plane[c * size.x + i % size.x], sum);
    }
    lines[i] = sum;
  }
  sync_group();

  for (int i = local_id(); i < rows * level.samples.x; i += GROUP_SIZE) {
    const int row = i / level.samples.x;
    GLOBAL const float* weights = table + level.weights.x + i - row * level.samples.x;
    float value = in[i];
    for (int c = 0; c < size.x; ++c) {
      value = fma(-weights[c * level.pitch], lines[row * size.x + c], value);
    }
    out[i] = value;
    if (value != value) continue;
    const u32 place = (u32)rint(in_bins(value) * BIN_PARTS);
    atomic_add(&own_counts[place / BIN_PARTS], BIN_PARTS - place % BIN_PARTS);
    atomic_add(&own_counts[place / BIN_PARTS + 1], place % BIN_PARTS);
  }
  sync_group();
  const u32 count = own_counts[local_id()];
  if (count != 0) atomic_add(&counts[counts_at.first + local_id()], count);
}

#endif
#ifdef KERNEL_spread_residuals

// A group sums a band's residuals along x and y, for each column of control points. Sharpening the
// histogram in every group is quicker than a launch for it. Where a level `starts`, the sums are of
// w² alone.
KERNEL void spread_residuals(TILES, INPUT(float, table), INPUT(u32, counts), const Level level,
                             const int starts) {
  SHARED float histogram[BINS + 2 * WIENER_RADIUS];
  SHARED float sharp[BINS + 2 * BLUR_RADIUS];
  SHARED float excess[BINS];
  SHARED float residuals[MOST_SAMPLES];
  SHARED float lines[MOST_ROWS * MOST_CONTROLS];
  const int item = local_id();
  const Int3 size = level.controls;
  const Int3 group = group_position(grid);
  const int y = group.y * level.band_rows;
  const int rows = min(level.band_rows, level.samples.y - y);
  const int width = level.samples.x;
  table += table_at.first;
  in += offset_of(in_at, 0, y, group.z);
  out += out_at.first + (group.z * level.bands + group.y) * size.x * size.y;

  histogram[WIENER_RADIUS + item] = starts ? 0 : counts[counts_at.first + item];
  if (item < 2 * WIENER_RADIUS) histogram[item < WIENER_RADIUS ? item : BINS + item] = 0;
  if (item < 2 * BLUR_RADIUS) sharp[item < BLUR_RADIUS ? item : BINS + item] = 0;
  for (int i = item; i < rows * width; i += GROUP_SIZE) residuals[i] = in[i];
  sync_group();

  float deconvolved = table[0] * histogram[WIENER_RADIUS + item];
  for (int k = 1; k <= WIENER_RADIUS; ++k) {
    const float pair = histogram[WIENER_RADIUS + item - k] + histogram[WIENER_RADIUS + item + k];
    deconvolved = fma(table[k], pair, deconvolved);
  }
  sharp[BLUR_RADIUS + item] = fmax(deconvolved, 0.0f);
  sync_group();

  float mass = sharp[BLUR_RADIUS + item], moment = 0;
  for (int k = 1; k <= BLUR_RADIUS; ++k) {
    const float below = sharp[BLUR_RADIUS + item - k], above = sharp[BLUR_RADIUS + item + k];
    mass = fma(table[WIENER_RADIUS + 1 + k], below + above, mass);
    moment = fma(table[WIENER_RADIUS + 1 + k] * k, below - above, moment);
  }
  excess[item] = starts ? 1 : mass > 0 ? moment / mass : 0;
  sync_group();

  for (int i = item; i < rows * width; i += GROUP_SIZE) {
    const float value = residuals[i];
    const float place = in_bins(value);
    const int bin = (int)place;
    residuals[i] =
        value == value ? fma(place - bin, excess[bin + 1] - excess[bin], excess[bin]) : 0;
  }
  sync_group();

  table += (starts ? 2 : 1) * level.kind_stride;
  for (int i = item; i < rows * size.x; i += GROUP_SIZE) {
    GLOBAL const float* weights = table + level.weights.x + i % size.x * level.pitch;
    const int first = i / size.x * width;
    float sum = 0;
    for (int x = 0; x < width; ++x) sum = fma(weights[x], residuals[first + x], sum);
    lines[i] = sum;
  }
  sync_group();

  for (int i = item; i < size.x * size.y; i += GROUP_SIZE) {
    GLOBAL const float* weights = table + level.weights.y + i / size.x * level.pitch + y;
    float sum = 0;
    for (int row = 0; row < rows; ++row) {
      sum = fma(weights[row], lines[row * size.x + i % size.x], sum);
    }
    out[i] = sum;
  }
}

#endif
#ifdef KERNEL_update_controls

// The share of a coarser control point in one that lies `distance` finer spans from it.
FUNCTION float subdivision(int distance) {
  return distance == 0 ? 0.75f : distance == 1 || distance == -1 ? 0.5f : 0.125f;
}

FUNCTION float refined(GLOBAL const float* coarser, Int3 size, Int3 at) {
  float sum = 0;
  for (int z = (at.z - 1) / 2; z < min(at.z / 2 + 2, size.z); ++z) {
    for (int y = (at.y - 1) / 2; y < min(at.y / 2 + 2, size.y); ++y) {
      for (int x = (at.x - 1) / 2; x < min(at.x / 2 + 2, size.x); ++x) {
        sum += subdivision(at.x - 2 * x) * subdivision(at.y - 2 * y) * subdivision(at.z - 2 * z) *
               coarser[(z * size.y + y) * size.x + x];
      }
    }
  }
  return sum;
}

// An item sums the bands for one control point. This also empties the histogram.
KERNEL void update_controls(TILES, INPUT(float, table), OUTPUT(float, supports),
                            OUTPUT(u32, counts), const Level level, const int starts) {
  const Int3 size = level.controls;
  const int plane = size.x * size.y;
  const int i = group_position(grid).x * GROUP_SIZE + local_id();
  if (i < BINS) counts[counts_at.first + i] = 0;
  if (i >= plane * size.z) return;
  table += table_at.first + (starts ? 2 : 1) * level.kind_stride;
  table += level.weights.z + i / plane * level.pitch;
  in += in_at.first + i % plane;
  out += out_at.first + level.first;
  supports += supports_at.first + level.first;

  const int bands = level.bands * level.samples.z;
  float sum = 0;
  for (int first = 0; first < bands; first += 2 * BATCH) {
    UNROLL
    for (int k = 0; k < 2 * BATCH; ++k) {
      const int band = min(first + k, bands - 1);
      const float term = table[band / level.bands] * in[band * plane];
      sum += first + k < bands ? term : 0;
    }
  }
  if (starts) {
    const Int3 at = int3_of(i % size.x + level.shift.x, i % plane / size.x + level.shift.y,
                            i / plane + level.shift.z);
    out[i] = refined(out - count_of(level.coarser_controls), level.coarser_controls, at);
    supports[i] = sum;
  } else if (supports[i] > 1e-30f) {
    out[i] += sum / supports[i];
  }
}

#endif
#ifdef KERNEL_keep_level

// One group gives the controls from `first` on, less the field's mean at the samples.
KERNEL void keep_level(TILES, INPUT(float, corrected), INPUT(float, controls), const int first) {
  SHARED float sums[GROUP_SIZE], counts[GROUP_SIZE], lows[GROUP_SIZE], highs[GROUP_SIZE];
  const int samples = count_of(in_at.extent);
  float sum = 0, count = 0, low = INFINITY, high = -INFINITY;
  for (int start = local_id(); start < samples; start += BATCH * GROUP_SIZE) {
    UNROLL
    for (int k = 0; k < BATCH; ++k) {
      const int i = min(start + k * GROUP_SIZE, samples - 1);
      const float value = in[in_at.first + i];
      const float field = value - corrected[corrected_at.first + i];
      const bool counts_too = value == value && start + k * GROUP_SIZE < samples;
      sum += counts_too ? field : 0;
      count += counts_too;
      low = fmin(low, value);
      high = fmax(high, value);
    }
  }
  sums[local_id()] = sum;
  counts[local_id()] = count;
  lows[local_id()] = low;
  highs[local_id()] = high;
  sync_group();

  sum = count = 0;
  for (int i = 0; i < GROUP_SIZE; ++i) {
    sum += sums[i];
    count += counts[i];
    low = fmin(low, lows[i]);
    high = fmax(high, highs[i]);
  }
  for (int i = local_id(); i < count_of(out_at.extent); i += GROUP_SIZE) {
    const float control = controls[controls_at.first + first + i];
    out[out_at.first + i] = low < high ? (control - sum / count) * BIN_WIDTH : 0;
  }
}

#endif
