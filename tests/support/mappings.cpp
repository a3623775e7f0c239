#include "support/mappings.hpp"

#include <cmath>
#include <numbers>

#include "support/reference.hpp"

namespace voxlane::test {

using enum Interpolation;

Point position_in(const Geometry& grid, const Point& point) {
  Point position{};
  for (int i = 0; i < 9; ++i) {
    position[i % 3] +=
        grid.direction[i] * (point[i / 3] - grid.origin[i / 3]) / grid.spacing[i % 3];
  }
  return position;
}

static double spline_weight(double distance, Interpolation interpolation) {
  const double d = std::abs(distance);
  if (interpolation == nearest) return distance >= -0.5 && distance < 0.5 ? 1 : 0;
  if (interpolation == linear) return std::max(1 - d, 0.0);
  return d < 1 ? (4 - 6 * d * d + 3 * d * d * d) / 6 : std::pow(std::max(2 - d, 0.0), 3) / 6;
}

double spline_at(const Volume& volume, const Point& point, int component,
                 Interpolation interpolation, double fill) {
  const Point position = position_in(volume.geometry, point);
  Index centre{};
  for (int i = 0; i < 3; ++i) {
    if (position[i] < -0.5 || position[i] >= static_cast<double>(volume.geometry.size[i]) - 0.5)
      return fill;
    centre[i] = std::lround(position[i]);
  }
  double sum = 0;
  for_each_offset(interpolation == cubic ? Index{2, 2, 2} : Index{1, 1, 1}, [&](const Index& by) {
    const Index voxel = moved(centre, by);
    double weight = 1;
    for (int i = 0; i < 3 && weight != 0; ++i)
      weight *= spline_weight(position[i] - static_cast<double>(voxel[i]), interpolation);
    if (weight != 0)
      sum +=
          weight * sample(volume, voxel, component, interpolation == cubic ? "mirror" : "nearest");
  });
  return sum;
}

Mapping turn_about_the_middle(const Geometry& grid, double degrees, int axis) {
  const Point centre = grid.point_at({grid.size[0] / 2, grid.size[1] / 2, grid.size[2] / 2});
  const Point shift{0.31, -0.17, axis == 2 ? 0 : 0.23};
  const double angle = degrees * std::numbers::pi / 180;
  const std::size_t a = (axis + 1) % 3;
  const std::size_t b = (axis + 2) % 3;
  std::array<double, 9> matrix{1, 0, 0, 0, 1, 0, 0, 0, 1};
  matrix[4 * a] = matrix[4 * b] = std::cos(angle);
  matrix[3 * b + a] = std::sin(angle);
  matrix[3 * a + b] = -std::sin(angle);
  return {Transform::affine(matrix, shift, centre), [=](const Point& p) {
            Point q{centre[0] + shift[0], centre[1] + shift[1], centre[2] + shift[2]};
            for (int i = 0; i < 9; ++i) q[i / 3] += matrix[i] * (p[i % 3] - centre[i % 3]);
            return q;
          }};
}

Mapping warp_by(const Volume& field, bool is_bspline) {
  const Geometry grid = field.geometry;
  return {(is_bspline ? Transform::bspline : Transform::displacement)(field.image()),
          [=](const Point& p) {
            const Point position = position_in(grid, p);
            for (int i = 0; i < grid.dimension() && is_bspline; ++i) {
              if (position[i] < 1 || position[i] > static_cast<double>(grid.size[i] - 2)) return p;
            }
            Point q = p;
            for (int c = 0; c < field.components; ++c)
              q[c] += spline_at(field, p, c, is_bspline ? cubic : linear);
            return q;
          }};
}

Mapping warp_on(const Geometry& grid, bool is_bspline) {
  return warp_by(noise(grid, PixelType::float64, grid.dimension(), 5)
                     .map(PixelType::float64, [](double v) { return v / 40; }),
                 is_bspline);
}

}  // namespace voxlane::test
