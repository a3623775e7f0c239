// For files that Highway includes once for each target.

#if defined(VOXLANE_EXPONENTIAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VOXLANE_EXPONENTIAL_INL
#undef VOXLANE_EXPONENTIAL_INL
#else
#define VOXLANE_EXPONENTIAL_INL
#endif

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {

/// e to the power of `x`, which is at most 0. Highway's own is undefined for NaN and for -infinity.
template <class Tag, class Vector>
HWY_INLINE Vector exponential(Tag d, Vector x) {
  namespace hn = hwy::HWY_NAMESPACE;
  // Lower, the result would be subnormal, which is slow.
  const auto lowest = hn::Set(d, sizeof(hn::TFromD<Tag>) == 4 ? -80 : -700);
  const auto in_range = hn::Gt(x, lowest);
  return hn::IfThenElse(in_range, hn::Exp(d, hn::IfThenElseZero(in_range, x)),
                        hn::IfThenZeroElse(hn::Eq(x, x), x));
}

}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
