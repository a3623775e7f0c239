#include "algorithms/render/viewpoint.hpp"

#include <numbers>

#include "core/linear.hpp"
#include "ops/arguments.hpp"
#include "ops/text/values.hpp"

namespace voxlane {
namespace rays {
namespace {

constexpr double degree = std::numbers::pi / 180;

/// The sine and cosine, exact at right angles so that a view by name runs along the voxels.
std::pair<double, double> sine_and_cosine(double degrees) {
  const double turned = std::remainder(degrees, 360);
  const auto tidy = [](double value) { return std::abs(value) < 1e-15 ? 0 : value; };
  return {tidy(std::sin(turned * degree)), tidy(std::cos(turned * degree))};
}

/// Of the sphere around the whole volume, in mm.
double radius_of(const Geometry& geometry) {
  const Matrix to_point = index_to_point(geometry).matrix;
  const Vec size = vec_of(geometry.size);
  double longest = 0;
  for (const double y : {-size.y, size.y}) {
    for (const double z : {-size.z, size.z}) {
      const Point diagonal = times(to_point, Point{size.x, y, z});
      longest = std::max(longest, std::hypot(diagonal[0], diagonal[1], diagonal[2]));
    }
  }
  return longest / 2;
}

void check_between(std::string_view key, double value, double least, double most) {
  if (!(value >= least && value <= most)) {
    fail("render: {} must be from {} to {}, not {}", key, least, most, value);
  }
}

Vec focus_of(const Camera& camera, const Geometry& geometry) {
  Point focus{};
  if (camera.focus) focus = index_at(geometry, *camera.focus);
  for (int axis = 0; axis < 3; ++axis) {
    if (!camera.focus) focus[axis] = static_cast<double>(geometry.size[axis] - 1) / 2;
    if (!(std::abs(focus[axis]) <= farthest_voxel))
      fail("render: the focus is too far from the volume");
  }
  return vec_of(focus, double{apron} + 0.5);
}

Box clip_of(const RenderOptions& options, const Geometry& geometry) {
  if (!options.clip) return Box::whole(geometry.size);
  const auto& [start, size] = *options.clip;
  for (int axis = 0; axis < 3; ++axis) {
    if (start[axis] < 0 || size[axis] < 1 || size[axis] > geometry.size[axis] - start[axis]) {
      fail("render: a clipping box of {} voxels from {} is empty or leaves the image of {}",
           fmt::join(size, "x"), fmt::join(start, ","), fmt::join(geometry.size, "x"));
    }
  }
  return {start, size};
}

}  // namespace

double unit_of(const Geometry& geometry) {
  return std::ranges::min(geometry.spacing);
}

Viewpoint viewpoint_of(const RenderOptions& options, const Geometry& geometry) {
  const Camera& camera = options.camera;
  check_finite("render", "azimuth", camera.azimuth);
  check_finite("render", "elevation", camera.elevation);
  check_between("zoom", camera.zoom, 0.001, 10000);
  check_between("view_angle", camera.view_angle, 0, 150);
  check_between("step", options.step, 0.1, 1);

  const double unit = unit_of(geometry);
  const Matrix to_index = point_to_index(geometry);
  const auto way = [&](double x, double y, double z) {
    return vec_of(times(to_index, Point{x * unit, y * unit, z * unit}));
  };
  const auto [sin_a, cos_a] = sine_and_cosine(camera.azimuth);
  const auto [sin_e, cos_e] = sine_and_cosine(camera.elevation);
  const auto [sin_half, cos_half] = sine_and_cosine(camera.view_angle / 2);
  const double radius = radius_of(geometry) / unit;
  const Box clip = clip_of(options, geometry);
  return {
      .focus = focus_of(camera, geometry),
      .right = way(cos_a, sin_a, 0),
      .up = way(-sin_a * sin_e, cos_a * sin_e, cos_e),
      .forward = way(-sin_a * cos_e, cos_a * cos_e, -sin_e),
      .centre_x = static_cast<float>(options.width - 1) / 2,
      .centre_y = static_cast<float>(options.height - 1) / 2,
      .pixel = static_cast<float>(2 * radius / cos_half / camera.zoom /
                                  std::min(options.width, options.height)),
      .nearness = static_cast<float>(sin_half / radius),
      .eye = static_cast<float>(-radius / std::max(sin_half, 1e-20)),
      .clip_start = vec_of(clip.start, apron),
      .clip_end = vec_of(clip.last(), apron + 1),
      .step = static_cast<float>(options.step),
  };
}

Viewpoint for_surfaces(Viewpoint view) {
  constexpr float margin = 1.0F / 64;  // four of a texture's weights
  const auto moved = [](const Vec& at, float by) { return Vec{at.x + by, at.y + by, at.z + by}; };
  view.clip_start = moved(view.clip_start, margin);
  view.clip_end = moved(view.clip_end, -margin);
  return view;
}

}  // namespace rays

Camera camera_from(std::string_view side) {
  constexpr std::array<std::string_view, 6> sides{"anterior", "posterior", "left",
                                                  "right",    "superior",  "inferior"};
  // From above and from below, the nose points up.
  constexpr std::array<std::array<double, 2>, 6> angles{
      {{0, 0}, {180, 0}, {90, 0}, {-90, 0}, {180, 90}, {0, -90}}};
  const auto found = std::ranges::find(sides, side);
  if (found == sides.end()) {
    fail("'{}' is not {}{}", side, fmt::join(sides, "|"), suggestion(side, sides));
  }
  const auto [azimuth, elevation] = angles[found - sides.begin()];
  return {.azimuth = azimuth, .elevation = elevation};
}

}  // namespace voxlane
