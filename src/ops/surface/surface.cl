// Marching cubes; see cubes.hpp. An item goes up one column of cubes: first to count its triangles,
// and then to write them from its place in `starts`.
//
// Given: WRITES.

#define value_at(x, y, z) ((float)on_load(in[offset_of(in_at, x, y, z)]))

KERNEL void march_cubes(TILES, GLOBAL const u64* cases, GLOBAL const i64* starts,
                        GLOBAL float* triangles) {
  const int width = out_at.extent.x;
  const i64 column = (i64)group_position(grid).x * GROUP_SIZE + local_id();
  const int x = column % width;
  const int y = out_at.start.y + column / width;
  if (y >= out_at.end.y || (WRITES && out[offset_of(out_at, x, y, 0)] == 0)) return;

  GLOBAL float* vertex = triangles + (WRITES ? 9 * starts[column] : 0);
  u32 total = 0;
  u32 inside = 0;
  for (int z = -1; z + 1 < in_at.extent.z; ++z) {
    inside >>= 4;
    UNROLL
    for (int i = 0; i < 4; ++i) inside |= value_at(x + i % 2, y + i / 2, z + 1) > 0 ? 16 << i : 0;
    if (z < 0 || inside == 0 || inside == 255) continue;
    u64 edges = cases[inside];
    const int count = edges >> 60;
    total += count;
    for (int i = 0; WRITES && i < 3 * count; ++i, edges >>= 4, vertex += 3) {
      const int axis = edges >> 2 & 3;
      const int corner = (edges & 1) << (axis + 1) % 3 | (edges >> 1 & 1) << (axis + 2) % 3;
      const Int3 at = int3_of(x + (corner & 1), y + (corner >> 1 & 1), z + (corner >> 2));
      const float from = value_at(at.x, at.y, at.z);
      const float to = value_at(at.x + (axis == 0), at.y + (axis == 1), at.z + (axis == 2));
      const float share = from / (from - to);
      vertex[0] = at.x + (axis == 0 ? share : 0);
      vertex[1] = at.y + (axis == 1 ? share : 0);
      vertex[2] = at.z + (axis == 2 ? share : 0);
    }
  }
  if (!WRITES) out[offset_of(out_at, x, y, 0)] = total;
}
