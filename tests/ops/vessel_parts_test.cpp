// The operations that only `vessels` uses: thinning, the iso-surface, and rays.

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "ops/sections/sections.hpp"
#include "ops/surface/surface.hpp"
#include "ops/thin/thin.hpp"
#include "support/on_every_device.hpp"
#include "support/reference.hpp"
#include "support/topology.hpp"
#include "support/tubes.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

using enum PixelType;

/// Full of tunnels, and with some cavities.
Volume sponge(const Index& size, double level, unsigned seed = 1) {
  const std::vector<double> bell{0.25, 0.5, 0.25};
  const Volume values = noise({.size = size}, float32, 1, seed);
  return convolve(values, {bell, bell, size[2] > 1 ? bell : std::vector<double>{}})
      .map(uint8, [=](double value) { return value > level; });
}

Volume thinned(const Volume& mask) {
  return Volume::of(thin(mask.image()), Context({.device = "cpu"}));
}

// The tests below hold the CPU's result to the definition.
const Cases thin_cases("thin", [](CaseList& list) {
  const auto work = [](const Image& mask, const Context&) { return thin(mask); };
  list.push_back({"of_a_sponge", sponge({67, 19, 9}, -8), work, thinned, exact});
  list.push_back({"of_a_slice", sponge({131, 67, 1}, -5), work, thinned, exact});
});

TEST(Thin, KeepsTheTopologyAndNoVoxelThatItCanSpare) {
  for (const auto& [size, level] :
       {std::pair{Index{35, 11, 9}, -14.0}, {{33, 12, 10}, 6}, {{67, 20, 1}, -5}}) {
    const Volume mask = sponge(size, level);
    const Volume curves = thinned(mask);
    EXPECT_EQ(betti_numbers(curves), betti_numbers(mask));
    curves.each([&](const Index& voxel, int) {
      if (curves.at(voxel) == 0) return;
      EXPECT_EQ(mask.at(voxel), 1);
      Volume around{{.size = {3, 3, 3}}};
      around.each([&](const Index& at, int) {
        around.at(at) = sample(curves, moved(moved(voxel, at), {-1, -1, -1}), 0, "constant");
      });
      around.at({1, 1, 1}) = 0;
      const bool is_an_end = std::ranges::count(around.values, 1) <= 1;
      EXPECT_TRUE(is_an_end || betti_numbers(around) != (std::array{1, 0, 0}));
    });
  }
}

TEST(Thin, LeavesTheAxisOfATube) {
  const Tube tube{{6, 10, 9}, {60, 10, 9}, 4};
  const Volume curve =
      thinned(drawn({.size = {67, 21, 19}}, {tube}).map(uint8, [](double v) { return v > 50; }));
  int on_the_axis = 0;
  for (std::int64_t x = 0; x < 67; ++x) on_the_axis += static_cast<int>(curve.at({x, 10, 9}));
  EXPECT_NEAR(on_the_axis, tube.length(), 4);
  EXPECT_EQ(std::ranges::count(curve.values, 1), on_the_axis);
}

/// `height` less the distance in mm from a point.
Volume cone(const Geometry& grid, const Point& centre, double height) {
  Volume volume{grid};
  volume.each([&](const Index& voxel, int) {
    const auto offset = [&](int axis) {
      return static_cast<double>(voxel[axis]) * grid.spacing[axis] - centre[axis];
    };
    volume.at(voxel) = static_cast<float>(height - std::hypot(offset(0), offset(1), offset(2)));
  });
  return volume;
}

const Cases surface_cases("surface", [](CaseList& list) {
  Geometry grid = oblique({35, 31, 21});
  grid.spacing = {0.7, 0.8, 1.2};
  const auto work = [](const Image& level, const Context& context) {
    return row_of(float64, {volume_in(iso_surface(level, context))}).image();
  };
  const auto ball = [](const Volume&) { return row_of(float64, {4000 * std::numbers::pi / 3}); };
  list.push_back({"of_a_ball", cone(grid, {12.1, 11.8, 12.2}, 10), work, ball, 0.01});
  for (int row = 0; row < 3; ++row) grid.direction[3 * row + 1] *= -1;
  list.push_back({"of_a_mirrored_ball", cone(grid, {12.1, 11.8, 12.2}, 10), work, ball, 0.01});
});

VOXLANE_DEVICE_SUITE(IsoSurface);

TEST_P(IsoSurface, IsClosedInEveryCaseOfACubeAndAtTheEdges) {
  for (const Index& size : {Index{21, 19, 17}, Index{35, 9, 1}, Index{1, 1, 1}}) {
    const Volume level =
        noise({.size = size}).map(float32, [](double v) { return v > -1 ? 0.25 : -0.5; });
    const std::vector<Triangle> surface = iso_surface(level.image(), context);
    EXPECT_TRUE(is_closed(surface));
    // A vertex for each edge that is crossed.
    std::set<Triangle::value_type> vertices;
    for (const Triangle& corners : surface) vertices.insert(corners.begin(), corners.end());
    std::size_t crossings = 0;
    level.each([&](const Index& voxel, int) {
      for_each_offset({1, 1, 1}, [&](const Index& by) {
        crossings += std::ranges::count(by, 0) == 2 && level.at(voxel) > 0 &&
                     sample(level, moved(voxel, by), 0, "constant") <= 0;
      });
    });
    EXPECT_EQ(vertices.size(), crossings);
  }
}

const Cases ray_cases("rays", [](CaseList& list) {
  // On a slope each ray falls to half at its own distance, if it neither leaves the image nor
  // tires.
  Volume slope{{.size = {35, 21, 11}, .spacing = {0.5, 1, 2}}};
  slope.each(
      [&](const Index& voxel, int) { slope.at(voxel) = 10 - 0.5 * static_cast<double>(voxel[0]); });
  std::vector<Section> sections(37);
  for (int i = 0; i < 37; ++i) sections[i] = {{6 + i / 8.0, 10, 10}, {1, 0, 0}, {0, 0.6, 0.8}};
  const auto expected = [=](const Volume&) {
    Volume widths{{.size = {Section::rays, 37, 1}}};
    widths.each([&](const Index& at, int) {
      const double downhill = std::cos(std::numbers::pi * static_cast<double>(at[0]) / 8);
      const double fall = (10 - sections[at[1]].centre[0]) / 2;
      widths.at(at) = fall <= 0 ? 0 : fall / std::max(downhill, fall / 5);
    });
    return widths;
  };
  list.push_back(
      {"small", slope,
       [=](const Image& height, const Context&) { return half_widths(height, sections, 0.25, 5); },
       expected, 1e-5});
});

}  // namespace
}  // namespace voxlane::test
