// A filter of any radius along one axis.
//
// A group makes SPAN voxels of each of LINES lines, an item RUN neighbouring voxels of one line.
// The taps are taken SEGMENT at a time, with the voxels under them staged in local memory. Lines
// along x are transposed on the way in and out, so that global memory is always read along x.
//
// Given: Real, BORDER, DIVIDES, AXIS, LINES, RUN, SEGMENT.

#define SPAN (GROUP_SIZE / LINES * RUN)
#define PITCH (LINES + 1)

#if AXIS == 0
#define ALONG x
#define ACROSS y
#elif AXIS == 1
#define ALONG y
#define ACROSS x
#else
#define ALONG z
#define ACROSS x
#endif

// An item's share of a global access of `length` voxels a line: access i is at these places.
#define SHARE(length) ((length) * LINES / GROUP_SIZE)
#if AXIS == 0
#define SHARE_ALONG(i, length) (item % LINES + (i) % ((length) / LINES) * LINES)
#define SHARE_ACROSS(i, length) (item / LINES + (i) / ((length) / LINES) * (GROUP_SIZE / LINES))
#else
#define SHARE_ALONG(i, length) (item / LINES + (i) * (GROUP_SIZE / LINES))
#define SHARE_ACROSS(i, length) (item % LINES)
#endif

// `count` is a constant at each call, so that the window stays in registers.
FUNCTION void add_taps(Real* sums, LOCAL const Real* line, LOCAL const Real* weights, int count) {
  Real window[RUN + 15];
  UNROLL
  for (int i = 0; i < RUN + 15; ++i) window[i] = i < RUN + count - 1 ? line[i * PITCH] : 0;
  UNROLL
  for (int k = 0; k < 16; ++k) {
    UNROLL
    for (int i = 0; i < RUN; ++i) {
      if (k < count) sums[i] = fma(weights[k], window[i + k], sums[i]);
    }
  }
}

KERNEL void long_taps(TILES, GLOBAL const Real* __restrict__ weights, const Real divisor,
                      const int radius) {
  SHARED Real staged[(SPAN + SEGMENT) * PITCH];
  SHARED ALIGNED(16) Real staged_weights[GROUP_SIZE];

  const int item = local_id();
  const Int3 group = group_position(grid);
  Int3 corner = {out_at.start.x + group.x, out_at.start.y + group.y, out_at.start.z + group.z};
  corner.ALONG = out_at.start.ALONG + group.ALONG * SPAN;
  corner.ACROSS = out_at.start.ACROSS + group.ACROSS * LINES;
  const int own = item / LINES * RUN * PITCH + item % LINES;

  Real sums[RUN] = {0};
  for (int first = 0; first <= 2 * radius; first += SEGMENT) {
    const int taps = min(SEGMENT, 2 * radius + 1 - first);
    // Cells that no output needs repeat one that is: the input may have nothing for them.
    const int last = min(corner.ALONG + SPAN, out_at.end.ALONG) - 1 - radius + first + taps - 1;

    Real fetched[SHARE(SPAN + SEGMENT)];
    UNROLL
    for (int i = 0; i < SHARE(SPAN + SEGMENT); ++i) {
      const int along = min(corner.ALONG - radius + first + SHARE_ALONG(i, SPAN + SEGMENT), last);
      Int3 voxel = corner;
      voxel.ALONG = border_index(along, in_at.extent.ALONG);
      voxel.ACROSS = min(corner.ACROSS + SHARE_ACROSS(i, SPAN + SEGMENT), out_at.end.ACROSS - 1);
      const Real value = on_load(in[offset_of(in_at, voxel.x, voxel.y, voxel.z)]);
      fetched[i] = is_zero(along, in_at.extent.ALONG) ? 0 : value;
    }
    UNROLL
    for (int i = 0; i < SHARE(SPAN + SEGMENT); ++i) {
      staged[SHARE_ALONG(i, SPAN + SEGMENT) * PITCH + SHARE_ACROSS(i, SPAN + SEGMENT)] = fetched[i];
    }
    // With an `if` here, PoCL 5 runs this line for the first item alone.
    staged_weights[item] = weights[first + min(item, taps - 1)];
    sync_group();

    int k = 0;
    for (; k + 16 <= taps; k += 16)
      add_taps(sums, staged + own + k * PITCH, staged_weights + k, 16);
    for (; k + 4 <= taps; k += 4) add_taps(sums, staged + own + k * PITCH, staged_weights + k, 4);
    for (; k < taps; ++k) add_taps(sums, staged + own + k * PITCH, staged_weights + k, 1);
    sync_group();
  }

#if AXIS == 0
  UNROLL
  for (int i = 0; i < RUN; ++i) staged[own + i * PITCH] = sums[i];
  sync_group();
#endif
  const int steps = out_at.end.ALONG - corner.ALONG;
  const int lines = out_at.end.ACROSS - corner.ACROSS;
  const Offset strides[3] = {1, (Offset)out_at.row, (Offset)out_at.slice};
  const Offset start = offset_of(out_at, corner.x, corner.y, corner.z);
  UNROLL
  for (int i = 0; i < RUN; ++i) {
    const int step = AXIS == 0 ? SHARE_ALONG(i, SPAN) : item / LINES * RUN + i;
    const int line = SHARE_ACROSS(i, SPAN);
    const Offset place = start + step * strides[AXIS] + line * strides[AXIS == 0];
    const Real sum = AXIS == 0 ? staged[step * PITCH + line] : sums[i];
    Int3 voxel = corner;
    voxel.ALONG += step;
    voxel.ACROSS += line;
    if (step < steps && line < lines) {
      out[place] = on_store(DIVIDES ? sum / divisor : sum, voxel.x, voxel.y, voxel.z, 0);
    }
  }
}
