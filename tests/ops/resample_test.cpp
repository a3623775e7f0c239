#include "voxlane/resample.hpp"

#include <gmock/gmock.h>

#include "support/mappings.hpp"
#include "support/on_every_device.hpp"
#include "support/reference.hpp"
#include "support/streams.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using enum PixelType;
using enum Interpolation;

/// Corrects the coefficients until their spline passes through the voxels.
Volume spline_through(Volume volume) {
  for (int axis = 0; axis < 3; ++axis) {
    std::array<std::vector<double>, 3> spline;
    spline[axis] = {1. / 6, 4. / 6, 1. / 6};
    const Volume wanted = volume;
    for (int round = 0; round < 48; ++round) {
      const Volume got = convolve(volume, spline, "mirror");
      for (std::size_t i = 0; i < got.values.size(); ++i)
        volume.values[i] += 1.5 * (wanted.values[i] - got.values[i]);
    }
  }
  return volume;
}

Case resample_case(std::string name, const Volume& input, Interpolation interpolation,
                   const Mapping& mapping, std::optional<Geometry> like = {}) {
  const auto work = [=](const Image& image, const Context&) {
    return resample(
        image,
        {.like = like, .transform = mapping.transform, .interpolation = interpolation, .value = 7});
  };
  const auto reference = [=](const Volume& volume) {
    const Volume source = interpolation == cubic ? spline_through(volume) : volume;
    Volume result{like.value_or(volume.geometry),
                  interpolation == nearest ? volume.type : filtered_type(volume.type),
                  volume.components};
    result.each([&](const Index& voxel, int c) {
      result.at(voxel, c) =
          spline_at(source, mapping.apply(result.geometry.point_at(voxel)), c, interpolation, 7);
    });
    return result;
  };
  return {std::move(name), input, work, reference,
          interpolation == nearest ? exact : rounding(input.type)};
}

void add_resamplings(CaseList& list) {
  const Volume scan = noise(oblique({67, 35, 19}));
  const Geometry& grid = scan.geometry;
  const Mapping turn = turn_about_the_middle(grid, 30, 0);
  list.push_back(resample_case("linear", scan, linear, turn));
  list.push_back(resample_case("nearest", noise(grid, int32, 2), nearest, turn));
  list.push_back(resample_case("cubic", noise(oblique({17, 13, 9})), cubic,
                               turn_about_the_middle(oblique({17, 13, 9}), 30, 1)));
  // A GPU stages the first by large blocks, the second by small ones, and not the third.
  for (const double step : {0.9, 1.7, 3.1}) {
    const Volume cube = noise({{37, 35, 33}});
    const auto side = static_cast<std::int64_t>(45 / step);
    list.push_back(
        resample_case(fmt::format("extra_cubic_on_{}", side), cube, cubic,
                      turn_about_the_middle(cube.geometry, 5, 1),
                      Geometry{{side, side, side}, {step, step, step}, {-4.1, -3.3, -5.2}}));
  }
  const Geometry slice{{35, 19, 1}, {0.7, 1.3, 1}, {5, -3, 2}};
  const Mapping spin = turn_about_the_middle(slice, 30, 2);
  list.push_back(resample_case("small_slice", noise(slice, uint8), linear, spin));
  list.push_back(resample_case("extra_cubic_slice", noise(slice, float64), cubic, spin));
  list.push_back(resample_case("extra_cubic_thin", noise(oblique({2, 1, 3})), cubic, {},
                               Geometry{{9, 9, 9}, {0.37, 0.37, 0.37}, {-13, 39, 7}}));
  list.push_back(resample_case("far_away", noise(oblique({9, 7, 5})), linear, {},
                               Geometry{{9, 7, 5}, {1, 1, 1}, {900, 0, 0}}));
  list.push_back(resample_case("much_coarser", noise({{101, 99, 95}}), linear, {},
                               Geometry{{5, 5, 5}, {23.3, 23.3, 23.3}}));
  list.push_back(resample_case("of_2x2x70000", noise({{2, 2, 70000}}), linear, {},
                               Geometry{{1, 1, 69000}, {1, 1, 1.01}, {0.3, 0.6, 0.2}}));

  Geometry controls = grid;
  controls.size = {7, 6, 5};
  controls.spacing = {11.3, 9.7, 12.1};
  controls.origin = grid.point_at({-5, -7, -6});
  list.push_back(resample_case("through_a_field", scan, linear, warp_on(grid, false)));
  list.push_back(resample_case("through_a_bspline_between_turns", scan, linear,
                               turn.then(warp_on(controls, true)).then(turn)));
  list.push_back(resample_case("through_a_chain", scan, linear,
                               warp_on(controls, true).then(turn).then(warp_on(controls, false))));
  list.push_back(resample_case("extra_through_a_coarse_field", noise(grid, uint8), nearest,
                               warp_on(controls, false)));
  list.push_back(resample_case("extra_slice_through_a_bspline", noise(slice), cubic,
                               spin.then(warp_on({{8, 7, 1}, {4.1, 5.3, 1}, {1, -7, 2}}, true))));
}

Volume on_grid(const Geometry& grid, PixelType type, std::vector<double> values) {
  return {grid, type, 1, std::move(values)};
}

/// Takes the axes in this order from an LPS image, and runs backwards along the first.
Case reorient_case(const std::string& to, const Index& order, PixelType type) {
  const auto reference = [=](const Volume& volume) {
    const Index& size = volume.geometry.size;
    Volume result{{.direction = {}}, type};
    for (int axis = 0; axis < 3; ++axis) {
      result.geometry.size[axis] = size[order[axis]];
      result.geometry.direction[3 * order[axis] + axis] = axis == 0 ? -1 : 1;
    }
    result.geometry.origin[order[0]] = static_cast<double>(size[order[0]] - 1);
    result.values.resize(volume.values.size());
    result.each([&](const Index& voxel, int) {
      Index source{};
      for (int axis = 0; axis < 3; ++axis) source[order[axis]] = voxel[axis];
      source[order[0]] = size[order[0]] - 1 - voxel[0];
      result.at(voxel) = volume.at(source);
    });
    return result;
  };
  return {"reorient_to_" + to, noise({{131, 19, 67}}, type), "reorient to=" + to, reference, exact};
}

const Cases resample_cases("resample", [](CaseList& list) {
  add_resamplings(list);
  list.push_back(reorient_case("RPS", {0, 1, 2}, uint8));
  list.push_back(reorient_case("ALS", {1, 0, 2}, uint8));
  list.push_back(reorient_case("IPL", {2, 1, 0}, float32));
  const Volume ramp = on_grid({{4, 1, 1}, {2, 1, 1}}, float32, {0, 8, 16, 24});
  list.push_back(written_out(
      "to_a_spacing", ramp, "resample spacing=1",
      on_grid({{8, 1, 1}, {1, 1, 1}, {-0.5, 0, 0}}, float32, {0, 2, 6, 10, 14, 18, 22, 24})));
  list.push_back(written_out("to_a_size", ramp, "resample size=2,1",
                             on_grid({{2, 1, 1}, {4, 1, 1}, {1, 0, 0}}, float32, {4, 20})));
  list.push_back(written_out("extra_rounds_halves_up", ramp,
                             "resample matrix=1,0,1,0,1,0 interpolation=nearest value=-1",
                             on_grid(ramp.geometry, float32, {8, 16, 24, -1})));
  const Volume spoilt = row_of(float32, {1, nan, 3, inf});
  list.push_back(written_out("changes_nothing_on_its_own_grid", spoilt, "resample", spoilt));
  list.push_back(written_out("shrink_by_picking", row_of(uint8, {0, 1, 2, 3, 4, 5, 6, 7}),
                             "shrink factor=3,1 anti_alias=false",
                             on_grid({{2, 1, 1}, {3, 1, 1}, {2, 0, 0}}, uint8, {2, 5})));
  list.push_back(written_out(
      "reorient", on_grid({{3, 2, 1}, {1, 5, 1}}, uint8, {1, 2, 3, 4, 5, 6}), "reorient to=SAL",
      on_grid({{2, 3, 1}, {5, 1, 1}, {0, 5, 0}, {0, 1, 0, -1, 0, 0, 0, 0, 1}}, uint8,
              {4, 1, 5, 2, 6, 3})));
});

TEST(Resample, TakesAWarpedVolumeInTilesFarSmallerThanItself) {
  const Geometry grid{{64, 64, 200}};
  const Image warped = resample(
      streamed(noise(grid).image(), false),
      {.transform = warp_on({{5, 5, 5}, {40, 40, 110}, {-40, -40, -110}}, true).transform});
  const Context tight({.device = "cpu", .memory = warped.byte_count() / 3});
  EXPECT_TRUE(streamed_bytes_of(warped, tight) == bytes_of(warped, Context({.device = "cpu"})));
}

TEST(Pyramid, SmoothsWhatEachLevelCannotHold) {
  Volume stripes{{{96, 8, 8}}};
  stripes.each([&](const Index& voxel, int) { stripes.at(voxel) = voxel[0] % 3 == 0 ? 2 : -1; });
  const std::vector<Image> levels = pyramid(stripes.image());
  ASSERT_EQ(levels.size(), 3U);
  EXPECT_EQ(levels[2].geometry(), (Geometry{{24, 2, 2}, {4, 4, 4}, {1.5, 1.5, 1.5}}));
  const Volume coarse = Volume::of(levels[2], Context({.device = "cpu"}));
  for (std::int64_t x = 1; x < 23; ++x) EXPECT_LT(std::abs(coarse.at({x, 0, 0})), 0.05);
}

TEST(Resample, RefusesWhatItCannotMean) {
  const Volume scan = noise({{9, 7, 5}}, uint8);
  EXPECT_THAT(error_from(scan, "resample spacing=0"), HasSubstr("over 0"));
  EXPECT_THAT(error_from(scan, "resample spacing=1e-9"), HasSubstr("resample:"));
  EXPECT_THAT(error_from(scan, "resample matrix=1,0,0"), HasSubstr("12 numbers"));
  EXPECT_THAT(error_from(scan, "resample matrix=nan,0,0,0,1,0"), HasSubstr("finite"));
  EXPECT_THAT(error_from(scan, "resample interpolation=nearest value=-1"),
              HasSubstr("cannot hold"));
  const Image slice = noise({{9, 7, 1}}).image();
  EXPECT_THAT(
      error_from([&] { resample(slice, {.like = Geometry{{9, 7, 1}, {1, 1, 1}, {0, 0, 4}}}); }),
      HasSubstr("plane"));
  EXPECT_THAT(error_from(scan, "slice axis=y resample matrix=0,-1,0,1,0,0"), HasSubstr("plane"));
  EXPECT_THAT(error_from(scan, "reorient to=LLS"), HasSubstr("three letters"));
  EXPECT_THAT(error_from([&] { Transform::displacement(scan.image()); }),
              HasSubstr("3 components"));
}

}  // namespace
}  // namespace voxlane::test
