// A group sums the products in one portion, of `rows` by `slices` rows; see portions.hpp.

KERNEL void dot_portions(TILES, INPUT(In, other), const int rows, const int slices,
                         const int components) {
  SHARED double sums[GROUP_SIZE];
  const int item = local_id();
  const Int3 portion = block_start(grid, out_at, 1, 1, 1);
  const int y = portion.y * rows;
  const int z = portion.z * slices;
  const int length =
      in_at.extent.x * min(rows, in_at.extent.y - y) * min(slices, in_at.extent.z - z);
  double sum = 0;
  for (int component = 0; component < components; ++component) {
    GLOBAL const In* a = in + offset_of(in_at, 0, y, z) + component * in_at.plane;
    GLOBAL const In* b = other + offset_of(other_at, 0, y, z) + component * other_at.plane;
    UNROLL_BY(8)
    for (int i = item; i < length; i += GROUP_SIZE) sum = fma((double)a[i], (double)b[i], sum);
  }
  sums[item] = sum;
  for (int apart = GROUP_SIZE / 2; apart > 0; apart /= 2) {
    sync_group();
    if (item < apart) sums[item] += sums[item + apart];
  }
  if (item == 0) out[offset_of(out_at, 0, portion.y, portion.z)] = sums[0];
}
