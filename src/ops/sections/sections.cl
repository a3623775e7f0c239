// An item walks one ray; see sections.hpp.
//
// Given: RAYS.

// Linear between the voxels, and 0 beyond the image.
FUNCTION float height_at(GLOBAL const In* in, Layout at, const float* position) {
  const int size[3] = {at.extent.x, at.extent.y, at.extent.z};
  int low[3], high[3];
  float share[3];
  bool is_inside = true;
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    is_inside &= position[axis] >= -0.5f && position[axis] <= size[axis] - 0.5f;
    const float within = fmin(fmax(position[axis], 0.0f), (float)(size[axis] - 1));
    low[axis] = (int)within;
    high[axis] = min(low[axis] + 1, size[axis] - 1);
    share[axis] = within - low[axis];
  }
  float v[8];
  UNROLL
  for (int i = 0; i < 8; ++i) {
    v[i] = in[offset_of(at, i & 1 ? high[0] : low[0], i & 2 ? high[1] : low[1],
                        i & 4 ? high[2] : low[2])];
  }
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    UNROLL
    for (int i = 0; i < 4 >> axis; ++i) v[i] = fma(share[axis], v[2 * i + 1] - v[2 * i], v[2 * i]);
  }
  return is_inside ? v[0] : 0;
}

KERNEL void walk_rays(TILES, INPUT(float, sections), GLOBAL const float* cosines,
                      const int most_steps) {
  const int ray = local_id() % RAYS;
  const int number =
      out_at.start.y + group_position(grid).x * (GROUP_SIZE / RAYS) + local_id() / RAYS;
  if (number >= out_at.end.y) return;
  GLOBAL const float* section = sections + offset_of(sections_at, 0, number, 0);
  float centre[3], step[3];
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    centre[axis] = section[axis];
    step[axis] = fma(cosines[ray], section[3 + axis],
                     cosines[(ray + 3 * RAYS / 4) % RAYS] * section[6 + axis]);
  }
  float before = height_at(in, in_at, centre);
  const float level = before / 2;
  float walked = 0;
  for (bool goes_on = level > 0; goes_on && walked < most_steps;) {
    float position[3];
    UNROLL
    for (int axis = 0; axis < 3; ++axis) position[axis] = fma(walked + 1, step[axis], centre[axis]);
    const float value = height_at(in, in_at, position);
    goes_on = value > level;
    walked += goes_on ? 1 : (before - level) / (before - value);
    before = value;
  }
  out[offset_of(out_at, ray, number, 0)] = on_store(walked, ray, number, 0, 0);
}
