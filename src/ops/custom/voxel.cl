// What the caller's `compute` sees; docs/custom.md is the manual.
//
// Given: Real, RADIUS_X, RADIUS_Y, RADIUS_Z, and With if there is a second image.

typedef struct {
  Real x, y, z;
} Real3;

// Members that end in _ are not for the caller.
typedef struct {
  int x, y, z;
  Int3 size;
  Real3 spacing;
  Real a;
  GLOBAL const In* a_;
  Layout a_layout_;
#ifdef With
  Real b;
  GLOBAL const With* b_;
  Layout b_layout_;
#endif
  GLOBAL const Real* parameters_;
  int parameter_count;
} Voxel;

// A tile holds no more than the radius, so a longer step must not show where the tile ends.
FUNCTION int index_within_(int index, int step, int radius, int size) {
  return index + min(max(step, -min(radius, index)), min(radius, size - 1 - index));
}

FUNCTION Offset neighbour_offset_(Voxel v, Layout at, int dx, int dy, int dz) {
  return offset_of(at, index_within_(v.x, dx, RADIUS_X, v.size.x),
                   index_within_(v.y, dy, RADIUS_Y, v.size.y),
                   index_within_(v.z, dz, RADIUS_Z, v.size.z));
}

FUNCTION Real a_at(Voxel v, int dx, int dy, int dz) {
  return (Real)v.a_[neighbour_offset_(v, v.a_layout_, dx, dy, dz)];
}

#ifdef With
FUNCTION Real b_at(Voxel v, int dx, int dy, int dz) {
  return (Real)v.b_[neighbour_offset_(v, v.b_layout_, dx, dy, dz)];
}
#endif

FUNCTION Real parameter(Voxel v, int index) {
  return index >= 0 && index < v.parameter_count ? v.parameters_[index] : (Real)0;
}
