// `vessels` on drawings whose truth is known. tests/python has the command, its files and real
// scans.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <random>

#include "support/on_every_device.hpp"
#include "support/topology.hpp"
#include "support/tubes.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;

const Context& cpu_only() {
  static const Context context({.device = "cpu"});
  return context;
}

void expect_tube(const Branch& branch, const Tube& tube) {
  constexpr double tolerance = 0.1;
  EXPECT_NEAR(branch.radius, tube.radius, tolerance * tube.radius);
  EXPECT_NEAR(branch.length, tube.length(), tolerance * tube.length());
  EXPECT_LT(branch.tortuosity, 1.03);
}

void expect_one_tube(const Volume& scan, const Tube& tube, Polarity polarity = Polarity::bright) {
  SCOPED_TRACE(fmt::format("radius {}, round {}", tube.radius, tube.has_round_ends));
  const Vessels found = vessels(scan.image(), {}, cpu_only());
  EXPECT_EQ(found.polarity, polarity);
  ASSERT_EQ(found.branches.size(), 1);
  expect_tube(found.branches[0], tube);
}

TEST(Vessels, MeasuresATubeOfAnyRadiusWithRoundOrFlatEnds) {
  const Geometry grid{.size = {57, 41, 37}, .spacing = {0.5, 0.5, 0.5}};
  for (const double radius : {0.6, 1.0, 2.0, 3.0}) {
    for (const Tube& tube :
         {Tube{{5, 6, 5.2}, {23, 14, 12}, radius}, {{4, 10, 9}, {24, 10, 9}, radius, false}}) {
      expect_one_tube(drawn(grid, {tube}, radius == 2 ? 0 : 5), tube);
    }
  }
}

TEST(Vessels, MeasuresATubeAcrossThickSlicesFromEdgeToEdge) {
  const Geometry grid{.size = {51, 45, 21}, .spacing = {0.6, 0.6, 1.5}};
  for (const Tube& tube : {Tube{{15, 13, -0.75}, {15, 13, 30.75}, 1.5, false},
                           {{-0.3, 13, 14}, {30.3, 13, 14}, 2.5, false},
                           {{6, 7, 6}, {24, 19, 24}, 2.5}}) {
    expect_one_tube(drawn(grid, {tube}, 8), tube);
  }
}

TEST(Vessels, KeepsTheLengthOfAWideTubeAlongThickSlices) {
  const Geometry grid{.size = {61, 58, 16}, .spacing = {0.7, 0.7, 3}};
  for (const Tube& tube :
       {Tube{{21, 20, -1.5}, {21, 20, 46.5}, 10, false}, {{21, 20, 7}, {21, 20, 38}, 3}}) {
    expect_one_tube(drawn(grid, {tube}, 5), tube);
  }
}

TEST(Vessels, MeasuresEachOfManyRandomTubesAsOneBranch) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> share(0, 1);
  for (int i = 0; i < 24; ++i) {
    const Geometry grid = i % 3 == 0 ? Geometry{.size = {48, 48, 24}, .spacing = {1, 1, 2}}
                                     : Geometry{.size = {48, 48, i % 3 == 1 ? 1 : 48}};
    Tube tube{{}, {}, 2.5 + 2.5 * share(random), i % 2 == 0};
    for (int axis = 0; axis < grid.dimension(); ++axis) {
      tube.from[axis] = 7 + share(random) * (axis == i % 2 ? 1 : 32);
      tube.to[axis] = 47 - tube.from[axis];
    }
    expect_one_tube(drawn(grid, {tube}, i % 4 * 5), tube);
  }
}

TEST(Vessels, AdaptsToNoiseContrastAndPolarity) {
  const Geometry grid{.size = {57, 41, 37}};
  const Tube tube{{9, 12, 10}, {47, 28, 26}, 4};
  expect_one_tube(drawn(grid, {tube}, 60), tube);
  const Volume scan = drawn(grid, {tube}, 10);
  expect_one_tube(scan.map(PixelType::float64, [](double v) { return v * 1e-6; }), tube);
  expect_one_tube(scan.map(PixelType::uint16, [](double v) { return std::round(30000 - v); }), tube,
                  Polarity::dark);
  expect_one_tube(scan.map(PixelType::float64, [](double v) { return v + 1e6; }), tube);
  Volume spoilt = scan;
  spoilt.at({28, 20, 18}) = nan;
  spoilt.at({5, 35, 30}) = inf;
  spoilt.at({30, 5, 30}) = 1e5;
  expect_one_tube(spoilt, tube);
}

TEST(Vessels, FindsDarkVesselsInTheRoundFieldOfAColourPhotograph) {
  const Geometry grid{.size = {301, 151, 1}};
  const Tube tube{{35, 50, 0}, {125, 105, 0}, 3};
  const Volume shadow = drawn(grid, {tube}, 5);
  const Volume field = drawn(grid, {{{80, 75, 0}, {80.1, 75, 0}, 73}});
  Volume photograph{grid, PixelType::uint8, 3};
  photograph.each([&](const Index& pixel, int colour) {
    const double light =
        colour == 1 ? 90 + 0.2 * static_cast<double>(pixel[0]) - 0.3 * shadow.at(pixel) : 200;
    photograph.at(pixel, colour) = std::round(light * field.at(pixel) / 100);
  });
  expect_one_tube(photograph, tube, Polarity::dark);
  expect_one_tube(shadow, tube);
}

TEST(Vessels, FindsThemInABodyWithAirOrPaddingAroundIt) {
  const Geometry grid{.size = {71, 67, 41}};
  const Tube tube{{27, 25, 7}, {43, 40, 33}, 3};
  const Volume body = drawn(grid, {{{35, 33, 0}, {35, 33, 41}, 25}});
  const Volume blood = drawn(grid, {tube}, 10);
  // As MR with its air blanked, as CT, and as a CT that is stored without a sign.
  for (const auto& [air, tissue, gain] : {Point{0, 100, 1}, {-1000, 40, 3}, {24, 1064, 3}}) {
    Volume scan{grid};
    scan.each([&](const Index& voxel, int) {
      scan.at(voxel) = std::round(body.at(voxel) > 50 ? tissue + gain * blood.at(voxel) : air);
    });
    expect_one_tube(scan, tube);
  }
}

TEST(Vessels, KeepsWhatJoinsTheBloodPoolOfACtUnlessThereIsAMask) {
  const Geometry grid{.size = {61, 47, 41}, .spacing = {2, 2, 2}};
  const Tube aorta{{40, 46, -1}, {40, 46, 81}, 17, false};
  const Volume bright = drawn(grid, {aorta, {{85, 46, 12}, {85, 46, 68}, 5}}, 4);
  Volume ct{grid, PixelType::int16};
  ct.each([&](const Index& voxel, int) {
    ct.at(voxel) = voxel[0] > 52 ? -1000 : std::round(40 + 3 * bright.at(voxel));
  });
  const Vessels found = vessels(ct.image(), {}, cpu_only());
  EXPECT_NEAR(found.blood_pool.value_or(0), 340, 5);
  ASSERT_EQ(found.branches.size(), 1);
  expect_tube(found.branches[0], aorta);
  EXPECT_EQ(vessels(ct.image(), {.mask = ct.image() > -500}, cpu_only()).branches.size(), 2);
}

TEST(Vessels, TakesADenseNetworkForNeitherNoiseNorTissue) {
  for (const Geometry& grid : {Geometry{.size = {57, 49, 41}}, Geometry{.size = {131, 161, 1}}}) {
    std::vector<Tube> tubes;
    for (int i = 0; i < (grid.dimension() == 2 ? 12 : 30); ++i) {
      const double y = grid.dimension() == 2 ? 5 + 10.1 * i : 4.2 + 8.1 * (i % 6);
      const double z = grid.dimension() == 2 ? 0 : 4.1 + 8.1 * std::floor(i / 6.0);
      tubes.push_back({{6, y, z}, {static_cast<double>(grid.size[0]) - 7, y, z}, 2});
    }
    for (const double noise : {0, 8}) {
      const Vessels found = vessels(drawn(grid, tubes, noise).image(), {}, cpu_only());
      EXPECT_EQ(found.branches.size(), tubes.size());
      for (const Branch& branch : found.branches) expect_tube(branch, tubes[0]);
    }
  }
}

TEST(Vessels, TakesNoWidePoolOfBloodForTissue) {
  const Tube tube{{62, 8, 25}, {62, 44, 25}, 2};
  const Volume scan = drawn({.size = {71, 53, 51}}, {{{26, 26, 25}, {26.1, 26, 25}, 22}, tube}, 4);
  const Vessels found = vessels(scan.image(), {}, cpu_only());
  EXPECT_FALSE(found.tissue_ceiling);
  ASSERT_FALSE(found.branches.empty());
  expect_tube(std::ranges::min(found.branches, {}, &Branch::radius), tube);
}

TEST(Vessels, FindsNoneInNoiseOrInAConstant) {
  for (const Volume& scan :
       {drawn({.size = {41, 37, 35}}, {}, 10), drawn({.size = {131, 97, 1}}, {}, 10),
        drawn({.size = {9, 7, 5}}, {}), row_of(PixelType::uint8, {7})}) {
    const Vessels found = vessels(scan.image(), {}, cpu_only());
    EXPECT_THAT(found.mask.to_vector<std::uint8_t>(cpu_only()), testing::Each(0));
    EXPECT_TRUE(found.branches.empty() && found.surface.empty());
  }
}

TEST(Vessels, KeepsALoop) {
  std::vector<Tube> ring;
  const auto at = [](int i) {
    const double angle = std::numbers::pi * i / 12;
    return Point{22 + 15 * std::cos(angle), 22 + 15 * std::sin(angle), 8 + 2 * std::sin(angle)};
  };
  double length = 0;
  for (int i = 0; i < 24; ++i) length += ring.emplace_back(Tube{at(i), at(i + 1), 2.5}).length();
  const Vessels found = vessels(drawn({.size = {45, 45, 17}}, ring, 5).image(), {}, cpu_only());
  EXPECT_EQ(betti_numbers(Volume::of(found.centerlines, cpu_only())), (std::array{1, 1, 0}));
  ASSERT_EQ(found.branches.size(), 1);
  EXPECT_NEAR(found.branches[0].length, length, 0.03 * length);
  EXPECT_EQ(found.branches[0].tortuosity, inf);
}

const std::vector<Tube> y_shape{
    {{5, 20, 9}, {32, 20, 9}, 3}, {{32, 20, 9}, {52, 36, 11}, 2.2}, {{32, 20, 9}, {50, 3, 7}, 1.5}};

Volume forked_scan(const Index& size = {59, 42, 19}) {
  Volume scan = drawn({.size = size}, y_shape, 8);
  scan.geometry = oblique(scan.geometry.size);
  scan.geometry.spacing = {1, 1, 1};
  return scan;
}

VOXLANE_DEVICE_SUITE(VesselTree);

TEST_P(VesselTree, HasItsBranchesInOrderAndInPlace) {
  const Volume scan = forked_scan({67, 83, 57});
  const Vessels found = vessels(scan.image(), {.max_radius = 3}, context);
  // The scan goes up once, and the thinned mask comes down; the rest is histograms and rays.
  EXPECT_LT(context.statistics().uploaded_bytes,
            1.2 * static_cast<double>(scan.image().byte_count()));
  EXPECT_LT(context.statistics().downloaded_bytes, 2 * scan.geometry.voxel_count());
  ASSERT_EQ(found.branches.size(), 3);
  double volume = 0;
  for (int i = 0; i < 3; ++i) {
    const Branch& branch = found.branches[i];
    expect_tube(branch, y_shape[i]);
    EXPECT_EQ(branch.parent, i == 0 ? -1 : 0);
    const Point& tip = i == 0 ? y_shape[i].from : y_shape[i].to;
    const Point place =
        scan.geometry.point_at({std::llround(tip[0]), std::llround(tip[1]), std::llround(tip[2])});
    EXPECT_THAT(i == 0 ? branch.points.front() : branch.points.back(),
                testing::Pointwise(testing::DoubleNear(1), place));
    volume += std::numbers::pi * y_shape[i].radius * y_shape[i].radius * y_shape[i].length();
  }
  EXPECT_EQ(found.branches[1].points.front(), found.branches[0].points.back());
  EXPECT_EQ(betti_numbers(Volume::of(found.centerlines, context)), (std::array{1, 0, 0}));
  EXPECT_TRUE(is_closed(found.surface));
  EXPECT_NEAR(volume_in(found.surface), volume, 0.2 * volume);
}

TEST(Vessels, GivesTheSameUnderABudgetOrNamesTheBytes) {
  const Image scan = forked_scan().image();
  const Vessels whole = vessels(scan, {.max_radius = 3}, cpu_only());
  const Context tight({.device = "cpu", .memory = scan.byte_count() * 3 / 2});
  const Vessels tiled = vessels(scan, {.max_radius = 3}, tight);
  EXPECT_LE(tight.statistics().peak_bytes, scan.byte_count() * 3 / 2);
  EXPECT_TRUE(tiled.surface == whole.surface);
  EXPECT_EQ(tiled.branches.at(2).points, whole.branches.at(2).points);
  EXPECT_THAT(error_from([&] { vessels(scan, {}, Context({.device = "cpu", .memory = 30000})); }),
              HasSubstr("this needs"));
}

TEST(Vessels, StaysWithinAMask) {
  const Volume scan = forked_scan();
  Volume allowed{scan.geometry, PixelType::int16};
  allowed.each([&](const Index& voxel, int) { allowed.at(voxel) = voxel[0] < 25 ? -7 : 0; });
  const Vessels found = vessels(scan.image(), {.mask = allowed.image()}, cpu_only());
  ASSERT_EQ(found.branches.size(), 1);
  expect_tube(found.branches[0], {y_shape[0].from, {24.5, 20, 9}, 3});
  EXPECT_THAT(crop(found.mask, {{25, 0, 0}}).to_vector<std::uint8_t>(cpu_only()), testing::Each(0));
}

TEST(Vessels, TakesAMaskThatFitsClosely) {
  const Volume scan = forked_scan();
  const Image close_mask = gaussian(scan.image()) > 15;
  EXPECT_EQ(vessels(scan.image(), {.mask = close_mask}, cpu_only()).branches.size(), 3);
}

TEST(Vessels, NamesABadArgument) {
  const Volume scan{{.size = {8, 8, 8}}};
  const auto refusal = [&](const Image& image, const VesselsOptions& options) {
    return error_from([&] { vessels(image, options, cpu_only()); });
  };
  EXPECT_THAT(refusal(scan.image(), {.min_radius = 0}), HasSubstr("min_radius must be over 0"));
  EXPECT_THAT(refusal(scan.image(), {.min_radius = 3, .max_radius = 2}),
              HasSubstr("is over max_radius"));
  EXPECT_THAT(refusal(scan.image(), {.max_radius = 50}), HasSubstr("more than the image's 8 mm"));
  EXPECT_THAT(refusal(scan.image(), {.mask = scan.image()}), HasSubstr("the mask is empty"));
  EXPECT_THAT(refusal(scan.image(), {.mask = slice(scan.image())}), HasSubstr("different grids"));
  EXPECT_THAT(refusal(gradient(scan.image()), {}), HasSubstr("has 3 components"));
  EXPECT_THAT(refusal(scan.image() / 0, {}), HasSubstr("no finite value"));
}

}  // namespace
}  // namespace voxlane::test
