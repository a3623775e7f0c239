// Fills a LabelTable; see tally.hpp. An item walks along y, and keeps count while the label stays
// the same. It adds to a small table of its group's, or where that has no room to the whole one.
//
// Given: KIND, SUMS, WIDTH, PART_BITS, ROWS, Real (double), Intensity, HAS_INTENSITY.

#ifndef __CUDACC_RTC__
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

enum { kind_sizes, kind_shapes, kind_moments };

#define LOCAL_SLOT_BITS 6
#define MOST_PROBES 64
#define BATCH 8

typedef struct {
  Real label, origin, scale;
} Range;

typedef struct {
  u32 label, count, y_sum;
  int first_y, last_y;
  Real least, most;
  Range range;
  u64 sum, squares;
} Walk;

#define slot_of(label, bits) ((u32)(label) * 0x9e3779b1u >> (32 - (bits)))

#define MERGE_ROW(slot, row)                       \
  UNROLL                                           \
  for (int i = 1; i < WIDTH; ++i) {                \
    if (i <= SUMS) atom_add((slot) + i, (row)[i]); \
    if (i > SUMS) atom_max((slot) + i, (row)[i]);  \
  }

FUNCTION void merge_into_table(GLOBAL u64* slots, int slot_bits, const u64* row) {
  GLOBAL u64* is_full = slots + ((u64)WIDTH << slot_bits);
  u32 slot = slot_of(row[0], slot_bits);
  for (int probe = 0; probe < MOST_PROBES; ++probe) {
    GLOBAL u64* own = slots + (u64)slot * WIDTH;
    const u64 owner = atom_cmpxchg(own, (u64)0, row[0]);
    if (owner == 0 || owner == row[0]) {
      MERGE_ROW(own, row);
      return;
    }
    if (atom_max(is_full, (u64)0) != 0) return;
    slot = (slot + 1) & ((1u << slot_bits) - 1);
  }
  atom_max(is_full, (u64)1);
}

FUNCTION u64 field_of(Real value) {
  const i64 bits = bits_of_double(value);
  return bits < 0 ? ~bits : bits | (u64)1 << 63;
}

FUNCTION void end_walk(const Walk* walk, u64 x, u64 z, LOCAL u64* near, GLOBAL u64* slots,
                       int slot_bits) {
  if (walk->label == 0) return;
  const u64 count = walk->count;
  const u64 low_part = ((u64)1 << PART_BITS) - 1;
  const bool has_values = walk->least <= walk->most;
  const u64 shape[] = {walk->label,
                       count,
                       count * x,
                       count * walk->first_y + walk->y_sum,
                       count * z,
                       ~x,
                       ~(u64)walk->first_y,
                       ~z,
                       x,
                       (u64)walk->last_y,
                       z,
                       has_values ? ~field_of(walk->least) : 0,
                       has_values ? field_of(walk->most) : 0};
  const u64 moments[] = {walk->label,
                         count,
                         walk->sum >> PART_BITS,
                         walk->sum & low_part,
                         walk->squares >> PART_BITS,
                         walk->squares & low_part};
  const u64* row = KIND == kind_moments ? moments : shape;
  LOCAL u64* own = near + slot_of(walk->label, LOCAL_SLOT_BITS) * WIDTH;
  const u64 owner = atom_cmpxchg(own, (u64)0, row[0]);
  if (owner == 0 || owner == row[0]) {
    MERGE_ROW(own, row);
  } else {
    merge_into_table(slots, slot_bits, row);
  }
}

FUNCTION Walk start_walk(u32 label, int y, GLOBAL const Range* ranges, u32 range_count) {
  Walk walk = {label, 0, 0, y, y, INFINITY, -INFINITY, {0, 0, 0}, 0, 0};
  if (KIND != kind_moments) return walk;
  for (u32 left = range_count; left > 1; left -= left / 2) {
    ranges += ranges[left / 2].label <= label ? left / 2 : 0;
  }
  walk.range = *ranges;
  return walk;
}

FUNCTION void add_voxel(Walk* walk, int y, Real value) {
  const bool is_finite = HAS_INTENSITY && fabs(value) < INFINITY;
  if (KIND == kind_moments) {
    if (!is_finite) return;
    const Real share = value * walk->range.scale - walk->range.origin * walk->range.scale;
    const Real units = share * (Real)((u64)1 << 2 * PART_BITS);
    walk->sum += (u64)rint(units);
    walk->squares += (u64)rint(units * share);
  } else if (is_finite) {
    walk->least = fmin(walk->least, value + 0);
    walk->most = fmax(walk->most, value + 0);
  }
  ++walk->count;
  walk->y_sum += y - walk->first_y;
  walk->last_y = y;
}

KERNEL void tally_labels(TILES, GLOBAL const Intensity* values, const Layout values_at,
                         GLOBAL const Range* ranges, const u32 range_count, GLOBAL u64* slots,
                         const int slot_bits) {
  SHARED u64 near[WIDTH << LOCAL_SLOT_BITS];
  for (int i = local_id(); i < WIDTH << LOCAL_SLOT_BITS; i += GROUP_SIZE) near[i] = 0;
  sync_group();

  const Int3 first = block_start(grid, in_at, 64, GROUP_SIZE / 64 * ROWS, 1);
  const int x = first.x + local_id() % 64;
  const int y0 = first.y + local_id() / 64 * ROWS;
  const int end = x < in_at.end.x ? min(y0 + ROWS, in_at.end.y) : y0;
  Walk walk = start_walk(0, 0, ranges, 0);
  bool all_are_labels = true;
  for (int top = y0; top < end; top += BATCH) {
    In labels[BATCH];
    Intensity intensities[BATCH];
    UNROLL
    for (int i = 0; i < BATCH; ++i) {
      const int y = min(top + i, end - 1);
      labels[i] = in[offset_of(in_at, x, y, first.z)];
      intensities[i] = HAS_INTENSITY ? values[offset_of(values_at, x, y, first.z)] : 0;
    }
    UNROLL
    for (int i = 0; i < BATCH; ++i) {
      if (on_load(labels[i]) == 0 || top + i >= end) continue;
      const Real exact = on_load(labels[i]);
      const u32 label = (u32)fmin(fmax(exact, (Real)0), (Real)0xffffffffu);
      all_are_labels = all_are_labels && label == exact;
      if (label != walk.label) {
        end_walk(&walk, x, first.z, near, slots, slot_bits);
        walk = start_walk(label, top + i, ranges, range_count);
      }
      add_voxel(&walk, top + i, intensities[i]);
    }
  }
  end_walk(&walk, x, first.z, near, slots, slot_bits);
  if (!all_are_labels) atom_max(slots + ((u64)WIDTH << slot_bits) + 1, (u64)1);
  sync_group();

  if (local_id() >= 1 << LOCAL_SLOT_BITS) return;
  u64 row[WIDTH];
  UNROLL
  for (int i = 0; i < WIDTH; ++i) row[i] = near[local_id() * WIDTH + i];
  if (row[0] != 0) merge_into_table(slots, slot_bits, row);
}
