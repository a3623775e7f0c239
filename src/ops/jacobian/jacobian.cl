// See jacobian.hpp. The neighbours come through the cache.
//
// Given: Real, COMPONENTS, TILE_X, DEPTH.

typedef struct {
  Real edges[9], per_volume;
} Voxel;

KERNEL void jacobian_determinant(TILES, const Voxel voxel) {
  const Int3 corner = block_start(grid, out_at, TILE_X, GROUP_SIZE / TILE_X, DEPTH);
  const int x = corner.x + local_id() % TILE_X;
  const int y = corner.y + local_id() / TILE_X;
  if (x >= out_at.end.x || y >= out_at.end.y) return;
  const int extent[3] = {in_at.extent.x, in_at.extent.y, in_at.extent.z};
  const Offset strides[3] = {1, (Offset)in_at.row, (Offset)in_at.slice};
  for (int z = corner.z; z < min(corner.z + DEPTH, out_at.end.z); ++z) {
    const int index[3] = {x, y, z};
    Real m[9];
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const bool has_before = index[axis] > 0;
      const bool has_after = index[axis] + 1 < extent[axis];
      const Real share = has_before && has_after ? 0.5f : 1;
      UNROLL
      for (int c = 0; c < 3; ++c) {
        m[3 * c + axis] = voxel.edges[3 * c + axis];
        if (c >= COMPONENTS) continue;
        const Offset here = offset_of(in_at, x, y, z) + c * (Offset)in_at.plane;
        const Real change = (Real)in[here + (has_after ? strides[axis] : 0)] -
                            (Real)in[here - (has_before ? strides[axis] : 0)];
        m[3 * c + axis] = fma(change, share, m[3 * c + axis]);
      }
    }
    const Real volume = m[0] * (m[4] * m[8] - m[5] * m[7]) + m[1] * (m[5] * m[6] - m[3] * m[8]) +
                        m[2] * (m[3] * m[7] - m[4] * m[6]);
    out[offset_of(out_at, x, y, z)] = on_store(volume * voxel.per_volume, x, y, z, 0);
  }
}
