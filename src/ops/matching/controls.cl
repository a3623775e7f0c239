// An item moves one component of one control point; see controls.hpp.

typedef struct {
  float pull, next, across, beyond;
} Weights;

FUNCTION int mirrored(int index, int size) {
  return min(max(min(max(index, -1 - index), 2 * size - 1 - index), 0), size - 1);
}

#define whole_at(offset) (points[offset] + (has_earlier ? before[offset] : 0))

KERNEL void advance_controls(TILES, INPUT(float, pull), INPUT(float, earlier),
                             const int has_earlier, const Weights weights, const Adam adam,
                             const float limit) {
  const int number = item_number();
  const int count = voxels_in(out_at);
  if (number >= 3 * count) return;
  const int size[3] = {out_at.extent.x, out_at.extent.y, out_at.extent.z};
  const int stride[3] = {1, size[0], size[0] * size[1]};
  GLOBAL const float* points = start_of(in) + number;
  GLOBAL const float* before = start_of(earlier) + number;

  int way[3][4];  // to the points 2 and 1 before, and 1 and 2 after
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const int index = number / stride[axis] % size[axis];
    UNROLL
    for (int i = 0; i < 4; ++i)
      way[axis][i] = (mirrored(index + i - 2 + i / 2, size[axis]) - index) * stride[axis];
  }
  const float own = whole_at(0);
  float next = 0, across = 0, beyond = 0;
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    UNROLL
    for (int side = 0; side < 2; ++side) {
      const int near = way[axis][1 + side];
      next += whole_at(near) - own;
      across += whole_at(near + way[(axis + 1) % 3][1]) - own;
      across += whole_at(near + way[(axis + 1) % 3][2]) - own;
      beyond += whole_at(way[axis][3 * side]) - own;
    }
  }
  const float gradient = weights.pull * start_of(pull)[number] + weights.next * next +
                         weights.across * across + weights.beyond * beyond;

  float mean = points[3 * count], square = points[6 * count];
  const float moved = points[0] + adam_move(adam, gradient, &mean, &square);
  GLOBAL float* state = start_of(out) + number;
  state[0] = at_most(at_least(moved, -limit), limit);
  state[3 * count] = mean;
  state[6 * count] = square;
}
