// An item takes one sample; see pairs.hpp.
//
// Given: DEFORMS.

// Linear between the voxels, and NaN beyond them. `slope` is per voxel.
FUNCTION float interpolate(GLOBAL const float* voxels, Layout at, const float* position,
                           float* slope) {
  const int size[3] = {at.extent.x, at.extent.y, at.extent.z};
  const int stride[3] = {1, (int)at.row, (int)at.slice};
  int first = 0, next[3];
  float share[3];
  bool is_inside = true;
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const float within = fmin(fmax(position[axis], 0.0f), (float)(size[axis] - 1));
    is_inside &= fabs(position[axis] - within) <= 0.5f;
    const int low = (int)within;
    first += low * stride[axis];
    next[axis] = position[axis] >= 0 && low + 1 < size[axis] ? stride[axis] : 0;
    share[axis] = within - low;
  }
  float along_x[4], rise_x[4];
  UNROLL
  for (int i = 0; i < 4; ++i) {
    GLOBAL const float* row = voxels + (first + i % 2 * next[1] + i / 2 * next[2]);
    rise_x[i] = row[next[0]] - row[0];
    along_x[i] = fma(share[0], rise_x[i], row[0]);
  }
  float along_y[2], rise_y[2], slope_x[2];
  UNROLL
  for (int i = 0; i < 2; ++i) {
    rise_y[i] = along_x[2 * i + 1] - along_x[2 * i];
    along_y[i] = fma(share[1], rise_y[i], along_x[2 * i]);
    slope_x[i] = fma(share[1], rise_x[2 * i + 1] - rise_x[2 * i], rise_x[2 * i]);
  }
  slope[0] = fma(share[2], slope_x[1] - slope_x[0], slope_x[0]);
  slope[1] = fma(share[2], rise_y[1] - rise_y[0], rise_y[0]);
  slope[2] = along_y[1] - along_y[0];
  return is_inside ? fma(share[2], slope[2], along_y[0]) : float_from_bits(0x7fc00000);
}

FUNCTION void add_spline(GLOBAL const float* controls, Layout at, const float* position,
                         float* point) {
  const int size[3] = {at.extent.x, at.extent.y, at.extent.z};
  const int stride[3] = {1, (int)at.row, (int)at.slice};
  int taps[3][4];
  float weights[3][4];
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const float low = floor(position[axis]);
    cubic_weights(position[axis] - low, weights[axis]);
    UNROLL
    for (int i = 0; i < 4; ++i)
      taps[axis][i] = min(max((int)low + i - 1, 0), size[axis] - 1) * stride[axis];
  }
  float sum[3] = {0, 0, 0};
  // A slice at a time, or the loads that are in flight take more registers than there are.
  UNROLL_BY(1)
  for (int slice = 0; slice < 4; ++slice) {
    UNROLL
    for (int row = 0; row < 4; ++row) {
      const float weight = weights[1][row] * weights[2][0];
      UNROLL
      for (int c = 0; c < 3; ++c) {
        GLOBAL const float* line = controls + (c * (int)at.plane + taps[1][row] + taps[2][0]);
        float along = 0;
        UNROLL
        for (int i = 0; i < 4; ++i) along = fma(weights[0][i], line[taps[0][i]], along);
        sum[c] = fma(weight, along, sum[c]);
      }
    }
    UNROLL
    for (int i = 0; i < 3; ++i) {
      weights[2][i] = weights[2][i + 1];
      taps[2][i] = taps[2][i + 1];
    }
  }
  UNROLL
  for (int c = 0; c < 3; ++c) point[c] += sum[c];
}

KERNEL void sample_pairs(TILES, INPUT(float, moving), INPUT(float, poses), INPUT(float, controls),
                         const Ramp to_mm, const Ramp to_fixed, const Ramp to_controls,
                         const Ramp to_moving, const int depth) {
  const int number = item_number();
  if (number >= voxels_in(out_at)) return;
  const int row = number / out_at.extent.x;
  const int slice = row / out_at.extent.y;
  const int index[3] = {number - row * out_at.extent.x, row - slice * out_at.extent.y,
                        slice % depth};
  GLOBAL const float* pose = poses + offset_of(poses_at, 0, slice / depth, 0);

  float point[3], position[3], slope[3];
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    point[axis] = ramp_at(to_mm, axis, index[axis]);
    position[axis] = ramp_at(to_controls, axis, index[axis]);
  }
  if (DEFORMS) add_spline(start_of(controls), controls_at, position, point);

  UNROLL
  for (int axis = 0; axis < 3; ++axis) position[axis] = ramp_at(to_fixed, axis, index[axis]);
  const float fixed_value = interpolate(start_of(in), in_at, position, slope);

  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    float mm = pose[9 + axis];
    UNROLL
    for (int i = 0; i < 3; ++i) mm = fma(pose[3 * axis + i], point[i], mm);
    position[axis] = ramp_at(to_moving, axis, mm);
  }
  const float moving_value = interpolate(start_of(moving), moving_at, position, slope);

  const float both = fixed_value + moving_value;
  const bool counts = both == both;
  GLOBAL float* pair = start_of(out) + number;
  pair[0] = counts ? fixed_value : both;
  pair[out_at.plane] = counts ? moving_value : both;
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    float gradient = 0;
    UNROLL
    for (int i = 0; i < 3; ++i)
      gradient = fma(pose[3 * i + axis], slope[i] * to_moving.step[i], gradient);
    pair[(2 + axis) * out_at.plane] = counts ? gradient : 0;
  }
}
