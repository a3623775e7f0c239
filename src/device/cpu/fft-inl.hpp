// KissFFT on as many lines at once as a SIMD vector has lanes. Include this after highway.h.

#if defined(VOXLANE_FFT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VOXLANE_FFT_INL
#undef VOXLANE_FFT_INL
#else
#define VOXLANE_FFT_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cmath>
#include <complex>
#include <utility>
#include <vector>

#include "device/cpu/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
using FftTag = hn::CappedTag<Real, 16>;

/// A vector, with the arithmetic that KissFFT does on the parts of a complex number.
template <class Real>
struct RealLanes {
  hn::Vec<FftTag<Real>> all;

  HWY_INLINE static RealLanes of(Real value) { return {hn::Set(FftTag<Real>(), value)}; }
  HWY_INLINE RealLanes operator-() const { return {hn::Neg(all)}; }
  HWY_INLINE RealLanes operator+(RealLanes other) const { return {hn::Add(all, other.all)}; }
  HWY_INLINE RealLanes operator-(RealLanes other) const { return {hn::Sub(all, other.all)}; }
  HWY_INLINE RealLanes operator*(RealLanes other) const { return {hn::Mul(all, other.all)}; }
  HWY_INLINE RealLanes operator*(Real factor) const { return *this * of(factor); }
};

/// A complex number in each lane. Code for other targets allocates these, and would not know the
/// vectors' alignment.
template <class Real>
struct alignas(sizeof(RealLanes<Real>)) ComplexLanes {
  using Part = RealLanes<Real>;
  using Self = ComplexLanes;

  Part re, im;

  ComplexLanes() = default;
  ComplexLanes(const Self& other) { *this = other; }
  HWY_INLINE ComplexLanes(Part real, Part imaginary) : re(real), im(imaginary) {}
  HWY_INLINE ComplexLanes(Real real, Real imaginary)
      : re(Part::of(real)), im(Part::of(imaginary)) {}

  /// GCC's own would copy half a vector at a time, which stalls the next load.
  Self& operator=(const Self& other) {
    re.all = hn::Load(FftTag<Real>(), reinterpret_cast<const Real*>(&other.re));
    im.all = hn::Load(FftTag<Real>(), reinterpret_cast<const Real*>(&other.im));
    return *this;
  }

  HWY_INLINE Part real() const { return re; }
  HWY_INLINE Part imag() const { return im; }
  HWY_INLINE Self operator+(const Self& other) const { return {re + other.re, im + other.im}; }
  HWY_INLINE Self operator-(const Self& other) const { return {re - other.re, im - other.im}; }
  HWY_INLINE Self operator*(Real factor) const { return {re * factor, im * factor}; }
  HWY_INLINE Self operator*(const Self& other) const {
    return {Part{hn::NegMulAdd(im.all, other.im.all, (re * other.re).all)},
            Part{hn::MulAdd(im.all, other.re.all, (re * other.im).all)}};
  }
  HWY_INLINE void operator+=(const Self& other) { *this = *this + other; }
  HWY_INLINE void operator*=(Part factor) { *this = {re * factor, im * factor}; }
};

/// Transposes a square of as many values as each has lanes.
template <class Real>
void transpose(const RealLanes<Real>* in, int64_t in_stride, RealLanes<Real>* out,
               int64_t out_stride) {
  const FftTag<Real> d;
  constexpr auto lanes = static_cast<int64_t>(MaxLanes(d));
  transpose_square(d, reinterpret_cast<const Real*>(in), in_stride * lanes,
                   reinterpret_cast<Real*>(out), out_stride * lanes);
}

template <class Real>
void transpose(const ComplexLanes<Real>* in, int64_t in_stride, ComplexLanes<Real>* out,
               int64_t out_stride) {
  transpose(&in->re, 2 * in_stride, &out->re, 2 * out_stride);
  transpose(&in->im, 2 * in_stride, &out->im, 2 * out_stride);
}

// KissFFT's template computes with std::complex. Here it finds ComplexLanes under that name, and is
// compiled once for each target.
namespace kiss {
namespace std {

using namespace ::std;

template <class Real>
using complex = ComplexLanes<Real>;

/// Only for twiddle factors, whose exponent is imaginary and the same in every lane.
template <class Real>
ComplexLanes<Real> exp(const ComplexLanes<Real>& exponent) {
  const Real angle = hn::GetLane(exponent.im.all);
  return {cos(angle), sin(angle)};
}

}  // namespace std

#undef KISSFFT_CLASS_HH
#include <kissfft/kissfft.hh>

}  // namespace kiss

/// The forward transform of one length, whose only factors are 2, 3 and 5. Threads may share it.
template <class Real>
class LineFft {
 public:
  explicit LineFft(int64_t length) : plan_(length, false) {}

  /// From values `stride` apart to values side by side, elsewhere.
  void operator()(const ComplexLanes<Real>* in, int64_t stride, ComplexLanes<Real>* out) const {
    plan_.transform(in, out, 0, 1, stride);
  }

 private:
  kiss::kissfft<Real> plan_;
};

}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
