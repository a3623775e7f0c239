// Include this after highway.h.

#if defined(VOXLANE_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VOXLANE_TRANSPOSE_INL
#undef VOXLANE_TRANSPOSE_INL
#else
#define VOXLANE_TRANSPOSE_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Transposes as many rows as a vector has lanes.
template <class Tag, class Real>
HWY_INLINE void transpose_square(Tag d, const Real* in, std::int64_t in_pitch, Real* out,
                                 std::int64_t out_pitch) {
  constexpr auto lanes = static_cast<std::int64_t>(MaxLanes(d));
  std::array<hn::Vec<Tag>, lanes> rows;
  for (std::int64_t i = 0; i < lanes; ++i) rows[i] = hn::LoadU(d, in + i * in_pitch);
#if HWY_TARGET != HWY_SCALAR
  // Each round moves one bit of the lane's number into the row's.
  for (std::int64_t round = 1; round < lanes; round *= 2) {
    const auto old = rows;
    for (std::int64_t i = 0; i < lanes / 2; ++i) {
      rows[i] = hn::ConcatEven(d, old[2 * i + 1], old[2 * i]);
      rows[i + lanes / 2] = hn::ConcatOdd(d, old[2 * i + 1], old[2 * i]);
    }
  }
#endif
  for (std::int64_t i = 0; i < lanes; ++i) hn::StoreU(rows[i], d, out + i * out_pitch);
}

}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
