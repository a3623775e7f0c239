// Gradient, its magnitude, and Laplacian. An item makes DEPTH voxels along z, which it holds in
// registers; the neighbours along x and y come through the cache.
//
// Given: Real, BORDER, KIND, DIMENSION, COMPONENTS, ROTATES, TILE_X, DEPTH.

enum { kind_gradient, kind_magnitude, kind_laplacian };

typedef struct {
  Real scale[3], rotation[9];
} Factors;

// border_index for an index at most one step outside, which needs no division.
FUNCTION int near_index(int index, int extent) {
  const int inward = BORDER == border_mirror ? min(1, extent - 1) : 0;
  if (index < 0) index = BORDER == border_wrap ? extent - 1 : inward;
  if (index >= extent) index = BORDER == border_wrap ? 0 : extent - 1 - inward;
  return index;
}

// A voxel of a slice: its place in the tile's first slice, and whether the border makes it 0.
typedef struct {
  Offset place;
  bool is_zero;
} Cell;

FUNCTION Cell cell_at(Layout at, int x, int y) {
  const Cell cell = {
      offset_of(at, near_index(x, at.extent.x), near_index(y, at.extent.y), at.start.z),
      is_zero(x, at.extent.x) || is_zero(y, at.extent.y)};
  return cell;
}

#define voxel_at(cell, slice) load_voxel(in, cell, slice HOOK_ARGUMENTS)

FUNCTION Real load_voxel(GLOBAL const In* in, Cell cell, Offset slice HOOK_PARAMETERS) {
  const Real value = on_load(in[cell.place + slice]);
  return cell.is_zero ? 0 : value;
}

FUNCTION Real difference(Real before, Real centre, Real after) {
  return KIND == kind_laplacian ? (after - centre) + (before - centre) : after - before;
}

KERNEL void derivative(TILES, const Factors factors) {
  const Int3 group = group_position(grid);
  const int x = out_at.start.x + group.x * TILE_X + local_id() % TILE_X;
  const int y = out_at.start.y + group.y * (GROUP_SIZE / TILE_X) + local_id() / TILE_X;
  const int z0 = out_at.start.z + group.z * DEPTH;
  if (x >= out_at.end.x || y >= out_at.end.y) return;

  const Cell own = cell_at(in_at, x, y);
  const Cell sides[4] = {cell_at(in_at, x - 1, y), cell_at(in_at, x + 1, y),
                         cell_at(in_at, x, y - 1), cell_at(in_at, x, y + 1)};
  // Slices past the halo repeat it: with no branch between them, the loads overlap.
  Offset slices[DEPTH + 2];
  Real column[DEPTH + 2];
  UNROLL
  for (int i = 0; i < DEPTH + 2; ++i) {
    const int z = DIMENSION == 3 ? min(z0 + i - 1, out_at.end.z) : z0;
    slices[i] = (near_index(z, in_at.extent.z) - in_at.start.z) * (Offset)in_at.slice;
    const Real value = voxel_at(own, slices[i]);
    column[i] = is_zero(z, in_at.extent.z) ? 0 : value;
  }
  Real slopes[DEPTH][3];
  UNROLL
  for (int i = 0; i < DEPTH; ++i) {
    const Offset slice = slices[i + 1];
    const Real centre = column[i + 1];
    slopes[i][0] =
        factors.scale[0] * difference(voxel_at(sides[0], slice), centre, voxel_at(sides[1], slice));
    slopes[i][1] =
        factors.scale[1] * difference(voxel_at(sides[2], slice), centre, voxel_at(sides[3], slice));
    slopes[i][2] =
        DIMENSION == 3 ? factors.scale[2] * difference(column[i], centre, column[i + 2]) : 0;
  }

  GLOBAL Out* voxel = out + offset_of(out_at, x, y, z0);
  UNROLL
  for (int i = 0; i < DEPTH; ++i, voxel += out_at.slice) {
    const int z = z0 + i;
    if (z >= out_at.end.z) continue;
    const Real* d = slopes[i];
    if (KIND == kind_laplacian) *voxel = on_store(d[0] + d[1] + d[2], x, y, z, 0);
    if (KIND == kind_magnitude) {
      // Scaled down where the squares would overflow, as beside the far value of a distance map.
      const bool is_huge = fabs(d[0]) + fabs(d[1]) + fabs(d[2]) > 0x1p60f;
      const Real down = is_huge ? 0x1p-70f : 1;
      const Real a = d[0] * down, b = d[1] * down, c = d[2] * down;
      *voxel = on_store(sqrt(fma(c, c, fma(b, b, a * a))) * (is_huge ? 0x1p70f : 1), x, y, z, 0);
    }
    UNROLL
    for (int c = 0; c < COMPONENTS; ++c) {
      const Real turned =
          fma(factors.rotation[3 * c + 2], d[2],
              fma(factors.rotation[3 * c + 1], d[1], factors.rotation[3 * c] * d[0]));
      if (KIND == kind_gradient) {
        voxel[c * out_at.plane] = on_store(ROTATES ? turned : d[c], x, y, z, c);
      }
    }
  }
}
