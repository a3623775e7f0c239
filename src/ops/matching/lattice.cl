// What the kernels of registration share; see lattice.hpp.

typedef struct {
  float first[3], step[3];
} Ramp;

#define ramp_at(ramp, axis, index) (ramp.first[axis] + ramp.step[axis] * (float)(index))
#define item_number() (group_position(grid).x * GROUP_SIZE + local_id())
#define start_of(tile) (tile + offset_of(tile##_at, 0, 0, 0))
#define voxels_in(at) (at.extent.x * at.extent.y * at.extent.z)

// The cubic B-spline's four weights at `t` beyond the second tap.
FUNCTION void cubic_weights(float t, float* weights) {
  const float s = 1 - t;
  weights[0] = s * s * s * (1 / 6.0f);
  weights[1] = fma(t * t, fma(0.5f, t, -1.0f), 2 / 3.0f);
  weights[2] = fma(s * s, fma(0.5f, s, -1.0f), 2 / 3.0f);
  weights[3] = t * t * t * (1 / 6.0f);
}

// Leaves the sum of each row of `table`, which has GROUP_SIZE columns, in its first column.
FUNCTION void sum_rows(LOCAL float* table, int rows) {
  for (int apart = GROUP_SIZE / 2; apart > 0; apart /= 2) {
    sync_group();
    for (int i = local_id(); i < rows * apart; i += GROUP_SIZE) {
      LOCAL float* cell = table + i / apart * GROUP_SIZE + i % apart;
      cell[0] += cell[apart];
    }
  }
  sync_group();
}

typedef struct {
  float keep_mean, keep_square, rate, floor;
} Adam;

FUNCTION float adam_move(Adam adam, float gradient, float* mean, float* square) {
  *mean = adam.keep_mean * *mean + (1 - adam.keep_mean) * gradient;
  *square = adam.keep_square * *square + (1 - adam.keep_square) * gradient * gradient;
  return adam.rate * *mean / (sqrt(*square) + adam.floor);
}
