#include "support/tubes.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace voxlane::test {
namespace {

/// Negative inside.
double outside_by(const Tube& tube, const Point& point) {
  const double length = tube.length();
  double along = 0;
  double squares = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double offset = point[axis] - tube.from[axis];
    along += offset * (tube.to[axis] - tube.from[axis]) / length;
    squares += offset * offset;
  }
  const double across = std::sqrt(std::max(squares - along * along, 0.0));
  const double beyond = std::max(-along, along - length);
  if (!tube.has_round_ends) return std::max(across - tube.radius, beyond);
  return std::hypot(across, std::max(beyond, 0.0)) - tube.radius;
}

double share_inside(const Geometry& grid, const std::vector<Tube>& tubes, const Index& voxel) {
  const auto outside_at = [&](const Point& offset) {
    Point point{};
    for (int axis = 0; axis < grid.dimension(); ++axis) {
      point[axis] = (static_cast<double>(voxel[axis]) + offset[axis]) * grid.spacing[axis];
    }
    double least = inf;
    for (const Tube& tube : tubes) least = std::min(least, outside_by(tube, point));
    return least;
  };
  const double middle = outside_at({});
  if (std::abs(middle) > std::ranges::max(grid.spacing)) return middle < 0 ? 1 : 0;
  int inside = 0;
  for (int i = 0; i < 64; ++i) {
    const auto part = [](int number) { return (number % 4 - 1.5) / 4; };
    inside += outside_at({part(i), part(i / 4), part(i / 16)}) < 0 ? 1 : 0;
  }
  return inside / 64.0;
}

}  // namespace

double Tube::length() const {
  return std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]);
}

Volume drawn(const Geometry& grid, const std::vector<Tube>& tubes, double noise) {
  Volume volume{grid};
  std::mt19937 random(3);
  std::normal_distribution<double> normal;
  volume.each([&](const Index& voxel, int) {
    volume.at(voxel) =
        static_cast<float>(100 * share_inside(grid, tubes, voxel) + noise * normal(random));
  });
  return volume;
}

}  // namespace voxlane::test
