#include "regrid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "refuse.hpp"
#include "space.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::io {
namespace {

/// The slices in perpendicular axes: along their rows, across these, and along their normal.
struct Upright {
  std::array<Vector, 3> axes{};
  double column_step = 1;
  /// From one row to the next, which a shear moves along the rows too.
  Vector row_step{};
  /// Of each slice, from the first. They ascend.
  std::vector<Vector> origins{};
};

Upright upright_of(const Volume& volume) {
  const Geometry& geometry = volume.geometry;
  const Vector x = normalised(axis_of(geometry, 0));
  const Vector y = axis_of(geometry, 1);
  const Vector normal = cross(x, y);
  const double signed_volume = dot(normal, axis_of(geometry, 2));
  if (std::abs(signed_volume) < 1e-3) refuse("its axes lie in one plane");

  Upright upright{{x, normalised(y - x * dot(x, y)), normalised(normal * signed_volume)},
                  geometry.spacing[0]};
  const auto turned = [&axes = upright.axes](const Vector& lps) {
    return Vector{dot(lps, axes[0]), dot(lps, axes[1]), dot(lps, axes[2])};
  };
  upright.row_step = turned(y * geometry.spacing[1]);
  for (std::int64_t z = 0; z < geometry.size[2]; ++z) {
    const Point origin =
        volume.slice_origins.empty() ? geometry.point_at({0, 0, z}) : volume.slice_origins[z];
    upright.origins.push_back(turned(origin - geometry.origin));
  }
  return upright;
}

/// The narrowest gap, which keeps the slices on either side of a missing one as they are.
double finest_gap(const std::vector<Vector>& origins) {
  std::vector<double> gaps;
  for (std::size_t z = 1; z < origins.size(); ++z)
    gaps.push_back(origins[z][2] - origins[z - 1][2]);
  const double mean = origins.back()[2] / static_cast<double>(gaps.size());
  // Positions are rounded, so all gaps like the narrowest count.
  std::erase_if(gaps, [most = 1.1 * std::ranges::min(gaps)](double gap) { return gap > most; });
  const double narrowest =
      std::accumulate(gaps.begin(), gaps.end(), 0.0) / static_cast<double>(gaps.size());
  // Two slabs that nearly touch must not multiply the slices.
  return std::max(narrowest, mean / 8);
}

/// In the upright axes. The first slice's first voxel lies on it.
Geometry grid_around(const Upright& slices, const Geometry& stored) {
  const auto last = [&](int axis) { return static_cast<double>(stored.size[axis] - 1); };
  Vector lower{};
  Vector upper{};
  for (const Vector& origin : slices.origins) {
    for (const Vector& row : {origin, origin + slices.row_step * last(1)}) {
      for (int axis = 0; axis < 2; ++axis) {
        lower[axis] = std::min(lower[axis], row[axis]);
        upper[axis] = std::max(upper[axis], row[axis]);
      }
    }
  }
  upper[0] += slices.column_step * last(0);

  Geometry grid{.spacing = {slices.column_step, slices.row_step[1], stored.spacing[2]}};
  for (int axis = 0; axis < 2; ++axis) {
    // Rounded positions add no row.
    constexpr double slack = 0.05;
    const double first = std::floor(lower[axis] / grid.spacing[axis] + slack);
    const double count = std::ceil(upper[axis] / grid.spacing[axis] - slack) - first + 1;
    if (!(count < 16 * (last(axis) + 1) + 4096)) refuse("its slices lie too far apart to resample");
    grid.origin[axis] = first * grid.spacing[axis];
    grid.size[axis] = static_cast<std::int64_t>(count);
  }
  if (stored.size[2] > 1) {
    const double height = slices.origins.back()[2];
    const double steps = std::round(height / finest_gap(slices.origins));
    grid.size[2] = static_cast<std::int64_t>(steps) + 1;
    grid.spacing[2] = height / steps;
  }
  return grid;
}

/// The slice at a height, with a fraction, and where its first voxel would lie.
std::pair<double, Vector> slice_at(const std::vector<Vector>& origins, double height) {
  const auto above =
      std::ranges::upper_bound(origins, height, {}, [](const Vector& origin) { return origin[2]; });
  const auto below = std::prev(above);
  const auto number = static_cast<double>(below - origins.begin());
  if (above == origins.end()) return {number, *below};
  const double part = (height - (*below)[2]) / ((*above)[2] - (*below)[2]);
  return {number + part, *below + (*above - *below) * part};
}

/// From the grid's indices to the stored ones. That is linear within each slice of the grid, so a
/// field with its four corners is exact.
Transform to_stored_indices(const Upright& slices, const Geometry& grid) {
  const auto span = [&](int axis) {
    return std::max(static_cast<double>(grid.size[axis] - 1), 1.0);
  };
  std::vector<double> moves;
  for (std::int64_t layer = 0; layer < grid.size[2]; ++layer) {
    const auto z = static_cast<double>(layer);
    const auto [slice, origin] = slice_at(slices.origins, z * grid.spacing[2]);
    for (const double y : {0.0, span(1)}) {
      const double row = (grid.origin[1] + y * grid.spacing[1] - origin[1]) / slices.row_step[1];
      const double shift =
          (grid.origin[0] - origin[0] - row * slices.row_step[0]) / slices.column_step;
      moves.insert(moves.end(), {shift, row - y, slice - z, shift, row - y, slice - z});
    }
  }
  return Transform::displacement(
      Image(std::move(moves), {{2, 2, grid.size[2]}, {span(0), span(1), 1}}, 3));
}

/// What stands beside shifted slices. In a CT, 0 would be water.
double background_of(const Volume& volume) {
  Layout layout = volume;
  layout.geometry.size[2] = 1;
  const Raster first(layout);
  volume.open()->read(0, first.bytes());
  double least = 0;
  with_type(layout.type, [&]<class T>(T) {
    for (const T value : first.values<T>())
      if (std::isfinite(value)) least = std::min(least, static_cast<double>(value));
  });
  return least;
}

}  // namespace

Image regridded(const Image& stored, const Volume& volume, Interpolation interpolation) {
  const Upright slices = upright_of(volume);
  const Geometry grid = grid_around(slices, volume.geometry);
  const Image result = resample(stored, {.like = Geometry{grid.size},
                                         .transform = to_stored_indices(slices, grid),
                                         .interpolation = interpolation,
                                         .value = background_of(volume)});
  Geometry placed = grid;
  placed.origin =
      volume.geometry.origin + slices.axes[0] * grid.origin[0] + slices.axes[1] * grid.origin[1];
  for (int axis = 0; axis < 3; ++axis) set_axis(placed, axis, slices.axes[axis]);
  return with_geometry(result, placed);
}

}  // namespace voxlane::io
