// ITK's bilateral filter; see bilateral.hpp. It averages differences from the centre, which keeps a
// constant as it is.
//
// Given: what staging.cl needs, Real, STAIRS.

KERNEL void bilateral(TILES, GLOBAL const Real* __restrict__ weights, const Real stairs_per_unit) {
  SHARED Real stairs[STAIRS];
  for (int i = local_id(); i < STAIRS; i += GROUP_SIZE) stairs[i] = weights[i];
  sync_group();
  OPEN_WINDOW();
  GLOBAL const Real* along_x = weights + STAIRS + 1;
  GLOBAL const Real* along_y = along_x + 2 * RX + 1;
  GLOBAL const Real* along_z = along_y + 2 * RY + 1;

  const Real centre = window_at(RX, RY, RZ);
  Real sum = 0;
  Real norm = 0;
  for (int k = 0; k <= 2 * RZ; ++k) {
    for (int j = 0; j <= 2 * RY; ++j) {
      Real row_sum = 0;
      Real row_norm = 0;
      for (int i = 0; i <= 2 * RX; ++i) {
        const Real difference = window_at(i, j, k) - centre;
        const Real stair = fabs(difference) * stairs_per_unit;
        const Real weight = stairs[(int)fmin(stair, (Real)(STAIRS - 1))] * along_x[i];
        row_sum = stair < STAIRS ? fma(weight, difference, row_sum) : row_sum;
        row_norm = stair < STAIRS ? row_norm + weight : row_norm;
      }
      sum = fma(along_y[j] * along_z[k], row_sum, sum);
      norm = fma(along_y[j] * along_z[k], row_norm, norm);
    }
  }
  out[offset_of(out_at, x, y, z)] = on_store(norm > 0 ? centre + sum / norm : centre, x, y, z, 0);
}
