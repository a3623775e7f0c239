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

// From xx, xy, xz, yy, yz and zz, in the order of their magnitudes.
FUNCTION void eigenvalues_3d(const Real* m, Real* values) {
  const Real third = (Real)1 / 3;
  const Real mean = (m[0] + m[3] + m[5]) * third;
  Real xx = ((m[0] - m[3]) + (m[0] - m[5])) * third;
  Real yy = ((m[3] - m[0]) + (m[3] - m[5])) * third;
  Real zz = -(xx + yy);
  const Real spread = quick_sqrt(squared_norm(xx, m[1], m[2], yy, m[4], zz) * (third * 0.5f));
  const Real scale = quick_divide((Real)1, fmax(spread, (Real)1e-15f));
  const Real xy = m[1] * scale, xz = m[2] * scale, yz = m[4] * scale;
  xx *= scale;
  yy *= scale;
  zz *= scale;

  const Real determinant =
      dot3(xx, xy, xz, fma(yy, zz, -yz * yz), fma(yz, xz, -xy * zz), fma(xy, yz, -yy * xz));
  const Real size = fabs(determinant);
  Real root = fma(fma((Real)-0.01254f, size, (Real)0.15869f), size, (Real)1.73335f);
  UNROLL
  for (int step = 0; step < (sizeof(Real) == 4 ? 2 : 3); ++step) {
    root -=
        quick_divide(fma(fma(root, root, (Real)-3), root, -size), fma(3 * root, root, (Real)-3));
  }
  const Real apart = determinant < 0 ? -root : root;

  const Real midway = apart * 0.5f;
  xx += midway;
  yy += midway;
  zz += midway;
  const Real rough = fma(-3 * midway, midway, (Real)3);
  const Real share = quick_divide(-3 * midway, fma(9 * midway, midway, -rough));
  const Real gap =
      quick_sqrt(0.5f * squared_norm(fma(share, dot3(xx, xy, xz, xx, xy, xz) - rough, xx),
                                     fma(share, dot3(xx, xy, xz, xy, yy, yz), xy),
                                     fma(share, dot3(xx, xy, xz, xz, yz, zz), xz),
                                     fma(share, dot3(xy, yy, yz, xy, yy, yz) - rough, yy),
                                     fma(share, dot3(xy, yy, yz, xz, yz, zz), yz),
                                     fma(share, dot3(xz, yz, zz, xz, yz, zz) - rough, zz)));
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
