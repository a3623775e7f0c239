// The eigenvalues of a symmetric matrix with entries up to about 1; eigenvalues-inl.hpp has the
// method.
//
// Given: Real.

// A matrix is divided by its largest magnitude, or by this if that is less.
#define LEAST_UNIT ((Real)1e-36f)

FUNCTION void order_by_magnitude(Real* a, Real* b) {
  const bool swaps = fabs(*b) < fabs(*a);
  const Real first = swaps ? *b : *a;
  *b = swaps ? *a : *b;
  *a = first;
}

// From xx, xy and yy, the smaller magnitude first.
FUNCTION void eigenvalues_2d(const Real* m, Real* values) {
  const Real mean = (m[0] + m[2]) * 0.5f;
  const Real lean = (m[0] - m[2]) * 0.5f;
  const Real gap = quick_sqrt(fma(lean, lean, m[1] * m[1]));
  values[0] = mean - gap;
  values[1] = mean + gap;
  order_by_magnitude(values, values + 1);
}

FUNCTION Real dot3(Real a, Real b, Real c, Real x, Real y, Real z) {
  return fma(a, x, fma(b, y, c * z));
}

FUNCTION Real squared_norm(Real xx, Real xy, Real xz, Real yy, Real yz, Real zz) {
  return fma((Real)2, dot3(xy, xz, yz, xy, xz, yz), dot3(xx, yy, zz, xx, yy, zz));
}

// Of a matrix whose trace is 0.
FUNCTION Real half_squared_norm(Real xx, Real xy, Real xz, Real yy, Real yz) {
  return fma(xx, xx + yy, fma(yy, yy, dot3(xy, xz, yz, xy, xz, yz)));
}

FUNCTION Real outer_root(Real size) {
  const float terms[8] = {8.478246e-6f, -9.133845e-5f,  4.7901887e-4f, -1.7861956e-3f,
                          6.098096e-3f, -2.4038674e-2f, 0.16666505f,   1.7320508f};
  Real root = terms[0];
  UNROLL
  for (int i = 1; i < 8; ++i) root = fma(root, size, (Real)terms[i]);
  UNROLL
  for (int step = 0; step < (sizeof(Real) == 4 ? 0 : 2); ++step) {
    root -= fma(fma(root, root, (Real)-3), root, -size) / fma(3 * root, root, (Real)-3);
  }
  return root;
}

// From xx, xy, xz, yy, yz and zz, in the order of their magnitudes.
FUNCTION void eigenvalues_3d(const Real* m, Real* values) {
  const Real third = (Real)1 / 3;
  const Real mean = (m[0] + m[3] + m[5]) * third;
  Real xx = ((m[0] - m[3]) + (m[0] - m[5])) * third;
  Real yy = ((m[3] - m[0]) + (m[3] - m[5])) * third;
  const Real spread = quick_sqrt(half_squared_norm(xx, m[1], m[2], yy, m[4]) * third);
  const Real scale = quick_divide((Real)1, fmax(spread, (Real)1e-15f));
  const Real xy = m[1] * scale, xz = m[2] * scale, yz = m[4] * scale;
  xx *= scale;
  yy *= scale;
  Real zz = -(xx + yy);

  const Real determinant =
      dot3(xx, xy, xz, fma(yy, zz, -yz * yz), fma(yz, xz, -xy * zz), fma(xy, yz, -yy * xz));
  const Real apart = copysign(outer_root(fabs(determinant)), determinant);

  const Real midway = apart * 0.5f;
  xx += midway;
  yy += midway;
  zz += midway;
  const Real rough = fma((Real)-0.75f * apart, apart, (Real)3);
  const Real share = quick_divide(midway, fma(-apart, apart, (Real)1));
  const Real gap = quick_sqrt(half_squared_norm(
      fma(share, fma(xx, xx, fma(xy, xy, fma(xz, xz, -rough))), xx),
      fma(share, dot3(xx, xy, xz, xy, yy, yz), xy), fma(share, dot3(xx, xy, xz, xz, yz, zz), xz),
      fma(share, fma(xy, xy, fma(yy, yy, fma(yz, yz, -rough))), yy),
      fma(share, dot3(xy, yy, yz, xz, yz, zz), yz)));
  values[0] = fma(spread, -midway - gap, mean);
  values[1] = fma(spread, gap - midway, mean);
  values[2] = fma(spread, apart, mean);
  order_by_magnitude(values, values + 1);
  order_by_magnitude(values + 1, values + 2);
  order_by_magnitude(values, values + 1);
}

// The unit vector of eigenvalue `value`, with its largest part positive; 0 if another value equals
// it. Each column of the adjugate of m - value is a multiple of it, and the longest is taken.
FUNCTION void eigenvector(const Real* m, int dimension, Real value, Real* vector) {
  const bool is_flat = dimension == 2;
  const Real xx = m[0] - value, xy = m[1], xz = is_flat ? 0 : m[2];
  const Real yy = m[dimension] - value, yz = is_flat ? 0 : m[4], zz = is_flat ? 1 : m[5] - value;
  const Real a = fma(yy, zz, -yz * yz), b = fma(yz, xz, -xy * zz), c = fma(xy, yz, -yy * xz);
  const Real d = fma(xx, zz, -xz * xz), e = fma(xy, xz, -xx * yz);
  const Real f = is_flat ? 0 : fma(xx, yy, -xy * xy);
  const bool first = fabs(a) >= fmax(fabs(d), fabs(f)), second = fabs(d) >= fabs(f);
  const Real column[3] = {first    ? a
                          : second ? b
                                   : c,
                          first    ? b
                          : second ? d
                                   : e,
                          first    ? c
                          : second ? e
                                   : f};
  const Real length = sqrt(dot3(column[0], column[1], column[2], column[0], column[1], column[2]));
  const Real scale = length > 0 ? copysign(1 / length, first ? a : second ? d : f) : 0;
  UNROLL
  for (int i = 0; i < dimension; ++i) vector[i] = column[i] * scale;
}
