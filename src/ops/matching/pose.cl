// See pose.hpp. A moment is the gradient with respect to one parameter of the small map.

#ifdef KERNEL_sum_moments
// A group sums a portion of one pose's pairs.
KERNEL void sum_moments(TILES, INPUT(float, slopes), const Ramp to_lever, const int portion) {
  SHARED float sums[12 * GROUP_SIZE];
  const Int3 group = group_position(grid);
  const int pairs = voxels_in(in_at) / out_at.extent.z;
  GLOBAL const float* gradients = start_of(in) + 2 * in_at.plane + group.y * pairs;
  GLOBAL const float* factors = start_of(slopes) + group.y * pairs;
  float moments[12] = {0};
  const int end = min((group.x + 1) * portion, pairs);
  UNROLL_BY(4)
  for (int i = group.x * portion + local_id(); i < end; i += GROUP_SIZE) {
    const int row = i / in_at.extent.x;
    const int index[3] = {i % in_at.extent.x, row % in_at.extent.y, row / in_at.extent.y};
    UNROLL
    for (int c = 0; c < 3; ++c) {
      const float force = factors[i] * gradients[c * in_at.plane + i];
      moments[9 + c] += force;
      UNROLL
      for (int axis = 0; axis < 3; ++axis)
        moments[3 * c + axis] += force * ramp_at(to_lever, axis, index[axis]);
    }
  }
  UNROLL
  for (int i = 0; i < 12; ++i) sums[i * GROUP_SIZE + local_id()] = moments[i];
  sum_rows(sums, 12);
  if (local_id() < 12)
    out[offset_of(out_at, group.x, local_id(), group.y)] = sums[local_id() * GROUP_SIZE];
}
#endif

#ifdef KERNEL_advance_pose
// A group moves one pose, and its first 12 items have a parameter each.
KERNEL void advance_pose(TILES, INPUT(float, poses), const Adam adam, const float centre_x,
                         const float centre_y, const float centre_z, const float radius,
                         const int is_rigid) {
  SHARED float sums[12 * GROUP_SIZE];
  SHARED float moves[12];
  SHARED float change[9];
  const int item = local_id();
  const int number = group_position(grid).x;
  GLOBAL const float* pose = poses + offset_of(poses_at, 0, number, 0);
  GLOBAL float* next = out + offset_of(out_at, 0, number, 0);
  for (int i = 0; i < 12; ++i) {
    float sum = 0;
    for (int portion = item; portion < in_at.extent.x; portion += GROUP_SIZE)
      sum += in[offset_of(in_at, portion, i, number)];
    sums[i * GROUP_SIZE + item] = sum;
  }
  sum_rows(sums, 12);

  const int row = item < 9 ? item / 3 : item % 3;
  const int column = item % 3;
  if (item < 12) {
    float gradient = sums[item * GROUP_SIZE];
    if (is_rigid && item < 9) gradient -= sums[(3 * column + row) * GROUP_SIZE];
    float mean = pose[12 + item], square = pose[24 + item];
    moves[item] = adam_move(adam, gradient, &mean, &square) / (item < 9 ? radius : 1);
    next[12 + item] = mean;
    next[24 + item] = square;
  }
  sync_group();
  if (item < 9) {
    // Cayley's rotation, less the identity.
    float squared = 0, norm = 0;
    for (int i = 0; i < 3; ++i) squared += moves[3 * row + i] * moves[3 * i + column];
    for (int i = 0; i < 9; ++i) norm += moves[i] * moves[i];
    change[item] = is_rigid ? (moves[item] + squared / 2) / (1 + norm / 8) : moves[item];
  }
  sync_group();
  if (item < 12) {
    float sum = 0;
    for (int i = 0; i < 3; ++i) {
      const float shift = moves[9 + i] - change[3 * i] * centre_x - change[3 * i + 1] * centre_y -
                          change[3 * i + 2] * centre_z;
      sum += pose[3 * row + i] * (item < 9 ? change[3 * i + column] : shift);
    }
    next[item] = pose[item] + sum;
  }
}
#endif
