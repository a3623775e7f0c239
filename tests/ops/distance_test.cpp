#include <cmath>

#include "support/cases.hpp"
#include "support/reference.hpp"

namespace voxlane::test {
namespace {

using enum PixelType;

/// Tries every voxel that `is_target`.
Volume nearest_of(const Volume& volume, const std::function<bool(const Index&)>& is_target) {
  std::vector<Point> targets;
  volume.each([&](const Index& voxel, int) {
    if (is_target(voxel)) targets.push_back(volume.geometry.point_at(voxel));
  });
  Volume result{volume.geometry};
  result.each([&](const Index& voxel, int) {
    const auto [x, y, z] = volume.geometry.point_at(voxel);
    double least = inf;
    for (const auto& [a, b, c] : targets) {
      least = std::min(least, (x - a) * (x - a) + (y - b) * (y - b) + (z - c) * (z - c));
    }
    result.at(voxel) = std::sqrt(least);
  });
  return result;
}

Case distance_case(std::string name, const Geometry& grid, double targets) {
  const double level = 100 - 200 * targets / static_cast<double>(grid.voxel_count());
  return {std::move(name), noise(grid).map(uint8, [=](double v) { return v > level ? 200 : 0; }),
          "distance", [](const Volume& volume) {
            return nearest_of(volume, [&](const Index& voxel) { return volume.at(voxel) != 0; });
          }};
}

/// A ball that the image's border cuts.
Case signed_distance_case(std::string name, const Index& size, bool inside_positive) {
  Volume ball{oblique(size), int16};
  ball.each([&](const Index& voxel, int) {
    ball.at(voxel) = std::hypot(voxel[0] - 25, voxel[1] - 9, voxel[2]) < 13 ? -5 : 0;
  });
  const auto reference = [=](const Volume& volume) {
    Volume result = nearest_of(volume, [&](const Index& voxel) {
      bool has_background = false;
      for_each_offset({1, 1, 1}, [&](const Index& by) {
        has_background |= sample(volume, moved(voxel, by), 0, "nearest") == 0;
      });
      return volume.at(voxel) != 0 && has_background;
    });
    result.each([&](const Index& voxel, int) {
      result.at(voxel) *= (volume.at(voxel) != 0) == inside_positive ? 1 : -1;
    });
    return result;
  };
  return {std::move(name), ball, fmt::format("signed_distance inside_positive={}", inside_positive),
          reference};
}

const Cases distance_cases("distance", [](CaseList& list) {
  list.push_back(distance_case("small", oblique({35, 18, 3}), 9));
  list.push_back(distance_case("to_a_few", oblique({37, 67, 53}), 6));
  list.push_back(distance_case("to_many", oblique({67, 35, 19}), 150));
  list.push_back(distance_case("in_a_slice", {{131, 403, 1}, {3, 0.1, 1}}, 30));
  list.push_back(distance_case("in_70000x2x2", {{70000, 2, 2}}, 20));
  list.push_back(distance_case("in_2x2x70000", {{2, 2, 70000}}, 20));
  list.push_back(distance_case("in_one_voxel", {{1, 1, 1}}, 1));
  const double far = std::sqrt(std::numeric_limits<float>::max());
  list.push_back(
      written_out("to_nothing", row_of(uint8, {0, 0}), "distance", row_of(float32, {far, far})));
  list.push_back(written_out("extra_signed_without_a_contour", row_of(uint8, {1, 1}),
                             "signed_distance", row_of(float32, {-far, -far})));
  list.push_back(written_out("extra_squared", row_of(uint8, {0, 0, 1, 1, 1, 1}),
                             "signed_distance squared=true",
                             row_of(float32, {4, 1, 0, -1, -4, -9})));
  const double most = std::numeric_limits<float>::max();
  list.push_back(written_out("extra_squared_without_a_contour", row_of(uint8, {1, 1}),
                             "signed_distance squared=true", row_of(float32, {most, most})));
  list.push_back(signed_distance_case("signed", {35, 25, 17}, false));
  list.push_back(signed_distance_case("extra_signed_in_a_slice", {45, 35, 1}, true));
});

}  // namespace
}  // namespace voxlane::test
