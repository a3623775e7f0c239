#include "space.hpp"

#include <algorithm>
#include <map>
#include <numbers>
#include <string>

#include "refuse.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

/// Lets through a matrix that was rounded to three decimals.
constexpr double direction_tolerance = 2e-3;

}  // namespace

Vector axis_of(const Geometry& geometry, int axis) {
  return {geometry.direction[axis], geometry.direction[3 + axis], geometry.direction[6 + axis]};
}

void set_axis(Geometry& geometry, int axis, const Vector& direction) {
  // Adding zero turns the -0 that a flipped axis leaves into 0.
  for (int row = 0; row < 3; ++row) geometry.direction[3 * row + axis] = direction[row] + 0.0;
}

void check_axes(const Geometry& geometry) {
  for (int axis = 0; axis < 3; ++axis) {
    const double spacing = geometry.spacing[axis];
    if (!std::isfinite(spacing) || spacing <= 0)
      refuse("its header gives a spacing of {}", spacing);
    if (!std::isfinite(geometry.origin[axis])) refuse("its origin is not a finite number");
    const double norm = length(axis_of(geometry, axis));
    if (std::isnan(norm) || std::abs(norm - 1) > direction_tolerance)
      refuse("its direction matrix has an axis of length {:.4g}", norm);
  }
}

std::string shear_of(const Geometry& geometry) {
  for (int axis = 0; axis < 3; ++axis) {
    const double cosine = std::abs(dot(axis_of(geometry, axis), axis_of(geometry, (axis + 1) % 3)));
    if (cosine > direction_tolerance)
      return fmt::format("its grid is sheared: two axes are {:.3g} degrees off perpendicular",
                         std::asin(std::min(cosine, 1.0)) * 180 / std::numbers::pi);
  }
  return {};
}

void check_grid(const Geometry& geometry) {
  check_axes(geometry);
  if (const std::string shear = shear_of(geometry); !shear.empty()) refuse("{}", shear);
}

int dimension_in_file(const Geometry& geometry) {
  const bool flat = geometry.size[2] == 1 && geometry.spacing[2] == 1 && geometry.origin[2] == 0 &&
                    axis_of(geometry, 2) == Vector{0, 0, 1} && axis_of(geometry, 0)[2] == 0 &&
                    axis_of(geometry, 1)[2] == 0;
  return flat ? 2 : 3;
}

double millimetres_in(std::string_view unit) {
  // clang-format off
  static const std::map<std::string, double> units{
      {"", 1}, {"pixel", 1},
      {"m", 1e3}, {"meter", 1e3}, {"metre", 1e3},
      {"in", 25.4}, {"inch", 25.4}, {"inche", 25.4},
      {"dm", 100}, {"cm", 10}, {"centimeter", 10}, {"centimetre", 10},
      {"mm", 1}, {"millimeter", 1}, {"millimetre", 1},
      {"um", 1e-3}, {"micron", 1e-3}, {"micrometer", 1e-3}, {"micrometre", 1e-3},
      // The micro sign and Greek mu in UTF-8, then as Latin-1 and ImageJ write them.
      {"µm", 1e-3}, {"μm", 1e-3}, {"\xb5m", 1e-3}, {"\\u00b5m", 1e-3}, {"\\u03bcm", 1e-3},
      {"&#181;m", 1e-3},
      {"nm", 1e-6}, {"nanometer", 1e-6}, {"nanometre", 1e-6},
      // The letter and the angstrom sign, likewise.
      {"angstrom", 1e-7}, {"\u00c5", 1e-7}, {"\u212b", 1e-7}, {"\xc5", 1e-7}, {"\\u00c5", 1e-7},
      {"\\u212b", 1e-7},
      {"pm", 1e-9}};
  // clang-format on
  std::string name = lower_case(std::string(trimmed(unit)));
  // A plural, but not "ms" or "ums".
  if (name.size() > 4 && name.ends_with('s')) name.pop_back();
  const auto found = units.find(name);
  if (found == units.end()) refuse("its unit of length, \"{}\", is not known", unit);
  return found->second;
}

}  // namespace voxlane::io
