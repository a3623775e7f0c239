#pragma once

// Where a file's voxels lie: axes, and units of length.

#include <array>
#include <cmath>
#include <string>
#include <string_view>

#include "voxlane/geometry.hpp"

namespace voxlane::io {

using Vector = std::array<double, 3>;

inline Vector operator+(const Vector& a, const Vector& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
inline Vector operator-(const Vector& a, const Vector& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
inline Vector operator*(const Vector& a, double factor) {
  return {a[0] * factor, a[1] * factor, a[2] * factor};
}
inline double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline double length(const Vector& a) {
  return std::sqrt(dot(a, a));
}
inline Vector normalised(const Vector& a) {
  const double norm = length(a);
  return {a[0] / norm, a[1] / norm, a[2] / norm};
}

/// The unit vector along one of an image's axes.
Vector axis_of(const Geometry& geometry, int axis);
void set_axis(Geometry& geometry, int axis, const Vector& direction);

/// Refuses a spacing, an origin or an axis that is not finite, or has no length.
void check_axes(const Geometry& geometry);

/// Says how far the axes are from perpendicular. Empty if they are.
std::string shear_of(const Geometry& geometry);

/// Refuses a geometry that is not a finite grid of perpendicular axes.
void check_grid(const Geometry& geometry);

/// 2 if a 2D file would lose nothing of the geometry, else 3.
int dimension_in_file(const Geometry& geometry);

/// The length of a unit such as "um" or "micron". No unit means millimetres.
double millimetres_in(std::string_view unit);

}  // namespace voxlane::io
