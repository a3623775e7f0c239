// The demo's angiogram. Each vessel feeds a cloud of points, and forks to share them out; its
// radius follows from their number by Murray's law.

#include <algorithm>
#include <cmath>
#include <random>
#include <span>

#include "commands.hpp"

namespace voxlane::cli {
namespace {

class TreeDrawing {
 public:
  static constexpr std::int64_t side = 160;

  std::vector<float> voxels = std::vector<float>(side * side * side);

  void feed(const Point& from, std::span<Point> cloud) {
    Point middle{};
    Point spread{};
    const auto count = static_cast<double>(cloud.size());
    for (int axis = 0; axis < 3; ++axis) {
      for (const Point& point : cloud) middle[axis] += point[axis] / count;
      for (const Point& point : cloud) spread[axis] += std::abs(point[axis] - middle[axis]);
    }
    const Point fork = between(from, middle, cloud.size() == 1 ? 1 : 0.45);
    draw_tube(from, fork, 0.9 * std::cbrt(count));
    if (cloud.size() == 1) return;
    const auto axis = std::ranges::max_element(spread) - spread.begin();
    const auto rest =
        std::ranges::partition(cloud, [&](const Point& p) { return p[axis] < middle[axis]; });
    feed(fork, {cloud.begin(), rest.begin()});
    feed(fork, rest);
  }

 private:
  static Point between(const Point& a, const Point& b, double share) {
    return {std::lerp(a[0], b[0], share), std::lerp(a[1], b[1], share),
            std::lerp(a[2], b[2], share)};
  }

  /// As a row of balls with soft edges.
  void draw_tube(const Point& from, const Point& to, double radius) {
    const double steps =
        std::ceil(2 * std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]));
    const int width = 2 * static_cast<int>(radius) + 4;
    for (int step = 0; step < steps; ++step) {
      const Point centre = between(from, to, step / steps);
      for (int i = 0; i < width * width * width; ++i) {
        Index voxel{i % width, i / width % width, i / width / width};
        double squares = 0;
        for (int axis = 0; axis < 3; ++axis) {
          voxel[axis] += static_cast<int>(centre[axis]) + 1 - width / 2;
          squares += std::pow(static_cast<double>(voxel[axis]) - centre[axis], 2);
        }
        if (std::ranges::min(voxel) < 0 || std::ranges::max(voxel) >= side) continue;
        float& value = voxels[voxel[0] + side * (voxel[1] + side * voxel[2])];
        value =
            std::max(value, static_cast<float>(std::min(radius + 0.5 - std::sqrt(squares), 1.0)));
      }
    }
  }
};

}  // namespace

Image vessel_tree() {
  constexpr std::int64_t side = TreeDrawing::side;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> within(-1, 1);
  std::vector<Point> crown;
  while (crown.size() < 160) {
    const Point p{within(random), within(random), within(random)};
    if (std::hypot(p[0], p[1], p[2]) < 1)
      crown.push_back({80 + 74 * p[0], 80 + 74 * p[1], 100 + 54 * p[2]});
  }
  TreeDrawing drawing;
  drawing.feed({80, 80, 0}, crown);
  std::normal_distribution<float> noise(100, 20);
  for (float& value : drawing.voxels) value = std::round(200 * value + noise(random));
  return {std::move(drawing.voxels), {.size = {side, side, side}, .spacing = {0.5, 0.5, 0.5}}};
}

}  // namespace voxlane::cli
