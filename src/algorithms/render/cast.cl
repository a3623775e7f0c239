// The ray caster's kernels. A tile here is a grid of CellRange or of Light, with each one's parts
// side by side.

#ifdef KERNEL_cell_ranges

// One work-item for each row of a cell and its rim, of a brick whose last voxel is `last`.
KERNEL void cell_ranges(TILES, Sampled volume, const Int3 last) {
  enum { rim_side = cell_side + 2, rim_rows = rim_side * rim_side, cells = GROUP_SIZE / rim_rows };
  SHARED CellRange rows[cells * rim_rows];
  const Int3 first = block_start(grid, out_at, cells, 1, 1);
  const int item = local_id();
  if (item < cells * rim_rows) {
    const int x = (first.x + item / rim_rows) * cell_side - 1;
    const int y = min(first.y * cell_side - 1 + item % rim_side, last.y);
    const int z = min(first.z * cell_side - 1 + item % rim_rows / rim_side, last.z);
    CellRange range = {INFINITY, -INFINITY};
    UNROLL
    for (int i = 0; i < rim_side; ++i) {
      const float value = sample(volume, min(x + i, last.x) + 0.5f, y + 0.5f, z + 0.5f);
      range.least = fmin(range.least, value);
      range.most = fmax(range.most, value);
    }
    rows[item] = range;
  }
  sync_group();
  if (item >= cells || first.x + item >= out_at.end.x) return;
  CellRange range = {INFINITY, -INFINITY};
  for (int i = item * rim_rows; i < (item + 1) * rim_rows; ++i) {
    range.least = fmin(range.least, rows[i].least);
    range.most = fmax(range.most, rows[i].most);
  }
  ((GLOBAL CellRange*)out)[offset_of(out_at, first.x + item, first.y, first.z)] = range;
}

#endif
#ifdef KERNEL_cast_rays

// A group has 16 by 16 pixels, and a warp 8 by 4 in Morton's order: rays that sample together
// stay close.
KERNEL void cast_rays(TILES, Sampled volume, GLOBAL const Sums* __restrict__ table,
                      const BrickPlace brick, const Viewpoint view, const Look look) {
  const Int3 first = block_start(grid, out_at, 16, 16, 1);
  const int i = local_id();
  const int x = first.x + (i & 1) + (i >> 1 & 2) + (i >> 2 & 4) + (i >> 3 & 8);
  const int y = first.y + (i >> 1 & 1) + (i >> 2 & 2) + (i >> 3 & 4) + (i >> 4 & 8);
  if (x >= out_at.end.x || y >= out_at.end.y) return;
  GLOBAL const CellRange* cells = (GLOBAL const CellRange*)in;
  cast_ray(MODE, x, y, (GLOBAL Light*)out + offset_of(out_at, x, y, 0), SCENE_ARGUMENTS);
}

#endif
#ifdef KERNEL_develop

KERNEL void develop(TILES, GLOBAL const Light* labels, const Backdrop backdrop) {
  const int i = group_position(grid).x * GROUP_SIZE + local_id();
  if (i < out_at.plane) out[i] = pixel_of(((GLOBAL const Light*)in)[i], labels[i], backdrop);
}

#endif
