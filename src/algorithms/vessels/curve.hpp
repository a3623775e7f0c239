#pragma once

// The little geometry that centrelines need.

#include <algorithm>
#include <cmath>
#include <vector>

#include "voxlane/geometry.hpp"

namespace voxlane {

using Curve = std::vector<Point>;

inline Point moved(const Point& point, const Point& direction, double times) {
  return {point[0] + times * direction[0], point[1] + times * direction[1],
          point[2] + times * direction[2]};
}

inline double distance_between(const Point& a, const Point& b) {
  return std::hypot(b[0] - a[0], b[1] - a[1], b[2] - a[2]);
}

/// Of length 1; along x if the two are one.
inline Point direction_from(const Point& a, const Point& b) {
  const double length = distance_between(a, b);
  return length > 0 ? moved({}, moved(b, a, -1), 1 / length) : Point{1, 0, 0};
}

inline Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline double length_of(const Curve& curve) {
  double length = 0;
  for (std::size_t i = 1; i < curve.size(); ++i) length += distance_between(curve[i - 1], curve[i]);
  return length;
}

/// Along the chord from `reach` points before point `i` to as many after it.
inline Point tangent_at(const Curve& curve, std::size_t i, std::size_t reach) {
  return direction_from(curve[i - std::min(i, reach)],
                        curve[std::min(i + reach, curve.size() - 1)]);
}

/// As by a Gaussian of `sigma` points. The ends stay.
inline Curve blurred(Curve curve, double sigma) {
  for (int round = 0; round < 2 * sigma * sigma; ++round) {
    const Curve old = curve;
    for (std::size_t i = 1; i + 1 < curve.size(); ++i) {
      curve[i] = moved(moved(moved({}, old[i], 0.5), old[i - 1], 0.25), old[i + 1], 0.25);
    }
  }
  return curve;
}

/// Blurring alone would shrink each bend, so the blur of what it takes away is put back.
inline void smooth(Curve& curve, double sigma) {
  sigma = std::min(sigma, static_cast<double>(curve.size()) / 6);
  const Curve once = blurred(curve, sigma);
  const Curve twice = blurred(once, sigma);
  for (std::size_t i = 1; i + 1 < curve.size(); ++i)
    curve[i] = moved(once[i], moved(once[i], twice[i], -1), 1);
}

}  // namespace voxlane
