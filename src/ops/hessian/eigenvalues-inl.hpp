// The eigenvalues of symmetric matrices with entries up to about 1, for files that Highway includes
// once for each target.
//
// The usual closed form loses half its digits where two eigenvalues meet, as they do in every round
// tube. Here only the one that stands apart comes from the cubic. Its part is taken out of the
// matrix, and the norm of what is left is the gap between the other two.

#if defined(VOXLANE_EIGENVALUES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VOXLANE_EIGENVALUES_INL
#undef VOXLANE_EIGENVALUES_INL
#else
#define VOXLANE_EIGENVALUES_INL
#endif

#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A matrix is divided by its largest magnitude, or by this if that is less.
constexpr double least_unit = 1e-36;

template <class V>
HWY_INLINE void order_by_magnitude(V& a, V& b) {
  const auto swaps = hn::Lt(hn::Abs(b), hn::Abs(a));
  const V first = hn::IfThenElse(swaps, b, a);
  b = hn::IfThenElse(swaps, a, b);
  a = first;
}

template <class V>
HWY_INLINE V dot3(V a, V b, V c, V x, V y, V z) {
  return hn::MulAdd(a, x, hn::MulAdd(b, y, c * z));
}

template <class V>
HWY_INLINE V squared_norm(V xx, V xy, V xz, V yy, V yz, V zz) {
  const V above = dot3(xy, xz, yz, xy, xz, yz);
  return above + above + dot3(xx, yy, zz, xx, yy, zz);
}

template <class V>
HWY_INLINE V squared_norm(const std::array<V, 3>& m) {
  return dot3(m[0], m[1] + m[1], m[2], m[0], m[1], m[2]);
}

template <class V>
HWY_INLINE V squared_norm(const std::array<V, 6>& m) {
  return squared_norm(m[0], m[1], m[2], m[3], m[4], m[5]);
}

/// Of a matrix whose trace is 0.
template <class V>
HWY_INLINE V half_squared_norm(V xx, V xy, V xz, V yy, V yz) {
  return hn::MulAdd(xx, xx + yy, hn::MulAdd(yy, yy, dot3(xy, xz, yz, xy, xz, yz)));
}

/// The largest root of x³ - 3x - size, for a size from 0 to 2. The polynomial interpolates it at
/// Chebyshev's points, to float32's last digit; float64 goes on with Newton's steps.
template <class Tag, class V>
HWY_INLINE V outer_root(Tag d, V size) {
  V root = hn::Set(d, 8.478246e-6F);
  for (const float term : {-9.133845e-5F, 4.7901887e-4F, -1.7861956e-3F, 6.098096e-3F,
                           -2.4038674e-2F, 0.16666505F, 1.7320508F}) {
    root = hn::MulAdd(root, size, hn::Set(d, term));
  }
  const V three = hn::Set(d, 3);
  for (int step = 0; step < (sizeof(hn::TFromD<Tag>) == 4 ? 0 : 2); ++step) {
    root = root - hn::MulSub(hn::MulSub(root, root, three), root, size) /
                      hn::MulSub(three * root, root, three);
  }
  return root;
}

/// From xx, xy and yy, the smaller magnitude first.
template <class Tag, class V>
HWY_INLINE std::array<V, 2> eigenvalues(Tag d, const std::array<V, 3>& m) {
  const V mean = (m[0] + m[2]) * hn::Set(d, 0.5);
  const V lean = (m[0] - m[2]) * hn::Set(d, 0.5);
  const V gap = hn::Sqrt(hn::MulAdd(lean, lean, m[1] * m[1]));
  std::array values{mean - gap, mean + gap};
  order_by_magnitude(values[0], values[1]);
  return values;
}

/// From xx, xy, xz, yy, yz and zz, in the order of their magnitudes.
template <class Tag, class V>
HWY_INLINE std::array<V, 3> eigenvalues(Tag d, const std::array<V, 6>& m) {
  using Real = hn::TFromD<Tag>;
  const auto number = [d](double value) HWY_ATTR { return hn::Set(d, static_cast<Real>(value)); };
  const V third = number(1.0 / 3);

  // Moved and scaled so that the eigenvalues are the roots of x³ - 3x - determinant.
  const V mean = (m[0] + m[3] + m[5]) * third;
  V xx = ((m[0] - m[3]) + (m[0] - m[5])) * third;
  V yy = ((m[3] - m[0]) + (m[3] - m[5])) * third;
  const V spread = hn::Sqrt(half_squared_norm(xx, m[1], m[2], yy, m[4]) * third);
  const V scale = number(1) / hn::Max(spread, number(1e-15));
  const V xy = m[1] * scale;
  const V xz = m[2] * scale;
  const V yz = m[4] * scale;
  xx = xx * scale;
  yy = yy * scale;
  V zz = hn::Neg(xx + yy);

  const V determinant = dot3(xx, xy, xz, hn::MulSub(yy, zz, yz * yz), hn::MulSub(yz, xz, xy * zz),
                             hn::MulSub(xy, yz, yy * xz));
  const V apart = hn::CopySign(outer_root(d, hn::Abs(determinant)), determinant);

  // Now the eigenvalues are 3 midway and ±gap. The matrix squared, less gap², holds only the first.
  const V midway = apart * number(0.5);
  xx = xx + midway;
  yy = yy + midway;
  zz = zz + midway;
  const V rough = hn::NegMulAdd(number(0.75) * apart, apart, number(3));
  const V share = midway / hn::NegMulAdd(apart, apart, number(1));
  const V gap =
      hn::Sqrt(half_squared_norm(hn::MulAdd(share, dot3(xx, xy, xz, xx, xy, xz) - rough, xx),
                                 hn::MulAdd(share, dot3(xx, xy, xz, xy, yy, yz), xy),
                                 hn::MulAdd(share, dot3(xx, xy, xz, xz, yz, zz), xz),
                                 hn::MulAdd(share, dot3(xy, yy, yz, xy, yy, yz) - rough, yy),
                                 hn::MulAdd(share, dot3(xy, yy, yz, xz, yz, zz), yz)));
  std::array values{hn::NegMulAdd(spread, midway + gap, mean),
                    hn::MulAdd(spread, gap - midway, mean), hn::MulAdd(spread, apart, mean)};
  order_by_magnitude(values[0], values[1]);
  order_by_magnitude(values[1], values[2]);
  order_by_magnitude(values[0], values[1]);
  return values;
}

/// The unit vector of eigenvalue `value`, with its largest part positive; 0 if another value equals
/// it. Each column of the adjugate of m - value is a multiple of it, and the longest is taken.
template <class Tag, class V, std::size_t Entries>
HWY_INLINE auto eigenvector(Tag d, const std::array<V, Entries>& m, V value) {
  constexpr bool is_flat = Entries == 3;
  const V zero = hn::Zero(d);
  const V xx = m[0] - value;
  const V xy = m[1];
  const V xz = is_flat ? zero : m[2];
  const V yy = m[is_flat ? 2 : 3] - value;
  const V yz = is_flat ? zero : m[Entries - 2];
  const V zz = is_flat ? hn::Set(d, 1) : m.back() - value;
  const std::array adjugate{
      hn::MulSub(yy, zz, yz * yz), hn::MulSub(yz, xz, xy * zz),
      hn::MulSub(xy, yz, yy * xz), hn::MulSub(xx, zz, xz * xz),
      hn::MulSub(xy, xz, xx * yz), is_flat ? zero : hn::MulSub(xx, yy, xy * xy)};
  const auto first =
      hn::Ge(hn::Abs(adjugate[0]), hn::Max(hn::Abs(adjugate[3]), hn::Abs(adjugate[5])));
  const auto second = hn::Ge(hn::Abs(adjugate[3]), hn::Abs(adjugate[5]));
  const auto pick = [&](int a, int b, int c) HWY_ATTR {
    return hn::IfThenElse(first, adjugate[a], hn::IfThenElse(second, adjugate[b], adjugate[c]));
  };
  const std::array column{pick(0, 1, 2), pick(1, 3, 4), pick(2, 4, 5)};
  const V length = hn::Sqrt(dot3(column[0], column[1], column[2], column[0], column[1], column[2]));
  const V scale =
      hn::IfThenElseZero(hn::Gt(length, zero), hn::CopySign(hn::Set(d, 1) / length, pick(0, 3, 5)));
  std::array<V, is_flat ? 2 : 3> vector;
  for (std::size_t i = 0; i < vector.size(); ++i) vector[i] = column[i] * scale;
  return vector;
}

}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
