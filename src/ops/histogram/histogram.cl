// A histogram of each portion, by one group. A bin is guessed by arithmetic and settled against the
// edges, so that no rounding can move a value across one.
//
// Given: In, Real, LOCAL_BINS (room for the counts in local memory, or 0 to count in the output).

KERNEL void histogram(const Grid grid, INPUT(In, in), OUTPUT(u32, out), const int rows,
                      const int slices, const int components, GLOBAL const Real* __restrict__ edges,
                      const Real scale) {
  const Int3 group = group_position(grid);
  const int y = out_at.start.y + group.y;
  const int z = out_at.start.z + group.z;
  const int length = in_at.extent.x * min(rows, in_at.extent.y - y * rows) *
                     min(slices, in_at.extent.z - z * slices);
  const int bins = out_at.extent.x;
  in += offset_of(in_at, 0, y * rows, z * slices);
  GLOBAL u32* row = out + offset_of(out_at, 0, y, z);

#if LOCAL_BINS
  SHARED u32 counts[LOCAL_BINS];
#else
  GLOBAL u32* counts = row;
#endif
  for (int bin = local_id(); bin < bins; bin += GROUP_SIZE) counts[bin] = 0;
  sync_group_global();

  const Real lower = edges[0];
  const Real upper = edges[bins];
  for (int component = 0; component < components; ++component, in += in_at.plane) {
    for (int first = local_id(); first < length; first += 8 * GROUP_SIZE) {
      In values[8];
      UNROLL
      for (int i = 0; i < 8; ++i) values[i] = in[min(first + i * GROUP_SIZE, length - 1)];
      UNROLL
      for (int i = 0; i < 8; ++i) {
        const Real value = values[i];
        if (first + i * GROUP_SIZE >= length || !(value >= lower && value <= upper)) continue;
        int bin = (int)fmin((value - lower) * scale, (Real)(bins - 1));
        while (value < edges[bin]) --bin;
        while (bin < bins - 1 && value >= edges[bin + 1]) ++bin;
        atomic_increment(&counts[bin]);
      }
    }
  }
#if LOCAL_BINS
  sync_group();
  for (int bin = local_id(); bin < bins; bin += GROUP_SIZE) row[bin] = counts[bin];
#endif
}
