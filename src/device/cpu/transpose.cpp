#include "device/cpu/transpose.hpp"

#include "device/cpu/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/cpu/transpose.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "device/cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

template <class Real>
void transpose_matrix(const Real* in, int64_t in_pitch, Real* out, int64_t out_pitch, int64_t width,
                      int64_t height) {
  // Wider squares take shuffles across a vector's halves, which are slower.
  const hn::CappedTag<Real, 16 / sizeof(Real)> d;
  constexpr int64_t side = lanes_of(d);
  const int64_t whole_width = width / side * side;
  const int64_t whole_height = height / side * side;
  for (int64_t y = 0; y < whole_height; y += side) {
    for (int64_t x = 0; x < whole_width; x += side)
      transpose_square(d, in + y * in_pitch + x, in_pitch, out + x * out_pitch + y, out_pitch);
  }
  for (int64_t y = whole_width < width ? 0 : whole_height; y < height; ++y) {
    for (int64_t x = y < whole_height ? whole_width : 0; x < width; ++x)
      out[x * out_pitch + y] = in[y * in_pitch + x];
  }
}

void transpose_floats(const float* in, int64_t in_pitch, float* out, int64_t out_pitch,
                      int64_t width, int64_t height) {
  transpose_matrix(in, in_pitch, out, out_pitch, width, height);
}

void transpose_doubles(const double* in, int64_t in_pitch, double* out, int64_t out_pitch,
                       int64_t width, int64_t height) {
  transpose_matrix(in, in_pitch, out, out_pitch, width, height);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(transpose_floats);
HWY_EXPORT(transpose_doubles);

void transpose_values(const float* in, int64_t in_pitch, float* out, int64_t out_pitch,
                      int64_t width, int64_t height) {
  HWY_DYNAMIC_DISPATCH(transpose_floats)(in, in_pitch, out, out_pitch, width, height);
}

void transpose_values(const double* in, int64_t in_pitch, double* out, int64_t out_pitch,
                      int64_t width, int64_t height) {
  HWY_DYNAMIC_DISPATCH(transpose_doubles)(in, in_pitch, out, out_pitch, width, height);
}

}  // namespace voxlane
#endif
