#pragma once

#include <cmath>
#include <random>

#include "support/volume.hpp"

namespace voxlane::test {

/// A marbled egg about the origin, 76 by 68 by 60 mm, in closed form.
class Marble {
 public:
  using Contrast = double (*)(double vein);
  using Map = std::function<Point(const Point&)>;

  static double rising(double vein) { return 900 + 500 * vein; }
  /// Neither contrast is a linear function of the other, nor a monotonic one.
  static double folded(double vein) { return 220 - 130 * vein * vein - 40 * vein; }

  explicit Marble(unsigned seed = 1) {
    std::mt19937 random(seed);
    std::normal_distribution<double> rate(0, 0.17);
    for (auto& wave : waves_) wave = {rate(random), rate(random), rate(random), 40 * rate(random)};
  }

  /// 1 on the shell.
  static double radius(const Point& p) { return std::hypot(p[0] / 38, p[1] / 34, p[2] / 30); }

  double at(const Point& p, Contrast contrast) const {
    const double body = std::clamp(12 * (1 - radius(p)), 0.0, 1.0);
    if (body == 0) return 0;
    double sum = 0;
    for (const auto& [x, y, z, phase] : waves_)
      sum += std::sin(x * p[0] + y * p[1] + z * p[2] + phase);
    return body * contrast(std::tanh(sum / 3));
  }

  /// The voxel at p shows the egg's place `map(p)`.
  Volume scan(const Geometry& grid, Contrast contrast, const Map& map = std::identity{}) const {
    Volume volume{grid};
    volume.each([&](const Index& voxel, int) {
      volume.at(voxel) = static_cast<float>(at(map(grid.point_at(voxel)), contrast));
    });
    return volume;
  }

 private:
  std::array<std::array<double, 4>, 16> waves_{};
};

}  // namespace voxlane::test
