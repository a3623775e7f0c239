#include "voxlane/speckle.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "support/on_every_device.hpp"
#include "support/reference.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

using enum PixelType;
using testing::HasSubstr;

struct Moments {
  double mean = 0;
  double variance = 0;

  explicit Moments(const std::vector<double>& values) {
    const auto count = static_cast<double>(values.size());
    mean = std::reduce(values.begin(), values.end()) / count;
    for (const double value : values) {
      variance += count > 1 ? (value - mean) * (value - mean) / (count - 1) : 0;
    }
  }
};

/// K by two passes over each window.
struct PlainContrast {
  SpeckleContrastOptions options;
  std::optional<Volume> dark{};

  Moments dark_at(const Index& pixel) const {
    std::vector<double> values;
    for (int64_t z = 0; dark && z < dark->geometry.size[2]; ++z) {
      values.push_back(sample(*dark, {pixel[0], pixel[1], z}, 0, border()));
    }
    return Moments(dark ? values : std::vector{options.dark_level});
  }

  std::string_view border() const { return all_borders[static_cast<int>(options.border)]; }

  double squared(const Volume& frames, const Index& first) const {
    const int64_t radius = options.window.value_or(7) / 2;
    std::vector<double> values;
    double noise = 0;
    for (int frame = 0; frame < options.frames; ++frame) {
      for_each_offset({radius, radius, 0}, [&](const Index& by) {
        const Index at = moved(first, {by[0], by[1], frame});
        const double value = sample(frames, at, 0, border(), -1e9);
        if (value == -1e9) return values.push_back(0);
        const Moments unlit = dark_at(at);
        values.push_back(value < options.saturation.value_or(inf) ? value - unlit.mean : nan);
        noise += unlit.variance + options.dark_variance;
      });
    }
    const Moments lit(values);
    noise = noise / static_cast<double>(values.size()) + options.gain * lit.mean;
    return lit.mean > 0 ? (lit.variance - noise) / (lit.mean * lit.mean) : nan;
  }

  Volume operator()(const Volume& frames) const {
    Geometry geometry = frames.geometry;
    const int lost = options.frames + options.average - 2;
    const Point last = geometry.point_at({0, 0, lost});
    for (int axis = 0; axis < 3; ++axis) {
      geometry.origin[axis] = (geometry.origin[axis] + last[axis]) / 2;
    }
    geometry.size[2] -= lost;
    Volume result{geometry, filtered_type(frames.type)};
    result.each([&](const Index& voxel, int) {
      double mean = 0;
      for (int map = 0; map < options.average; ++map) {
        mean += squared(frames, moved(voxel, {0, 0, map})) / options.average;
      }
      result.at(voxel) = mean > 0 ? std::sqrt(mean) : 0;
    });
    return result;
  }
};

Case contrast_case(std::string name, const Volume& frames, SpeckleContrastOptions options,
                   const std::optional<Volume>& dark = {}) {
  const PlainContrast reference{options, dark};
  if (dark) options.dark = dark->image();
  return {std::move(name), frames,
          [=](const Image& image, const Context&) { return speckle_contrast(image, options); },
          reference};
}

Volume lit_noise(const Index& size, PixelType type, double level, double scale, unsigned seed = 1) {
  return noise(oblique(size), uint8, 1, seed).map(type, [=](double value) {
    return level + scale * value;
  });
}

const Cases speckle_cases("speckle", [](CaseList& list) {
  const Volume bytes = noise(oblique({531, 37, 2}), uint8);
  const Volume film = noise(oblique({261, 11, 9}), uint8);
  const Volume words = noise(oblique({261, 19, 4}), uint16);
  list.push_back(contrast_case("spatial", bytes, {.window = 7}));
  list.push_back(contrast_case("small", noise(oblique({9, 5, 2}), uint8), {.window = 7}));
  list.push_back(contrast_case("extra_tall", noise(oblique({5, 261, 1}), uint8), {.window = 3}));
  list.push_back(contrast_case("temporal", film, {.window = 1, .frames = 9}));
  list.push_back(contrast_case("extra_averaged", film, {.window = 3, .frames = 2, .average = 4}));
  list.push_back(contrast_case("words", words, {.window = 5, .frames = 3}));
  list.push_back(contrast_case("extra_widest", noise(oblique({261, 9, 1}), uint8), {.window = 31}));
  for (const Border border : {Border::reflect, Border::mirror, Border::wrap, Border::constant}) {
    list.push_back(contrast_case("extra_" + std::string(all_borders[static_cast<int>(border)]),
                                 noise(oblique({261, 2, 2}), uint8),
                                 {.window = 7, .border = border}));
  }
  // The sums and the spread are as large as each kind of word allows.
  const auto extremes = [](const Volume& volume, double top, double share) {
    return volume.map(volume.type, [=](double value) { return value < share * top ? 0 : top; });
  };
  const Volume long_film = noise(oblique({7, 3, 260}), uint8);
  list.push_back(
      contrast_case("full_columns", extremes(film, 255, 0.1), {.window = 1, .frames = 8}));
  for (const int frames : {258, 259}) {
    for (const double share : {0.005, 0.5}) {
      list.push_back(contrast_case(fmt::format("extremes_{}_{:.0f}", frames, 1000 * share),
                                   extremes(long_film, 255, share),
                                   {.window = 1, .frames = frames}));
    }
  }
  list.push_back(contrast_case("extra_most_values",
                               extremes(noise(oblique({2, 1, 65536}), uint16), 65535, 0.001),
                               {.window = 1, .frames = 65536}));
  // Sums of float32 would lose all of this contrast.
  list.push_back(contrast_case("faint_words", lit_noise({67, 9, 3}, uint16, 65000, 1),
                               {.window = 5, .frames = 3}));
  list.push_back(contrast_case("extra_faint_floats", lit_noise({261, 9, 2}, float32, 4e4, 0.125),
                               {.window = 7}));
  list.push_back(contrast_case("extra_doubles", lit_noise({261, 9, 4}, float64, 0.1, 1.0 / 3),
                               {.window = 3, .average = 3}));
  list.push_back(contrast_case("extra_signed", noise(oblique({67, 9, 2}), int16), {.window = 3}));

  const Volume lit = lit_noise({261, 13, 3}, uint16, 900, 9);
  list.push_back(contrast_case(
      "small_corrected", lit_noise({21, 13, 3}, uint16, 900, 9),
      {.window = 3, .dark_level = 99.5, .dark_variance = 30, .gain = 2, .saturation = 3170}));
  list.push_back(contrast_case("extra_dark_recording", lit,
                               {.window = 5, .frames = 2, .gain = 0.5, .border = Border::constant},
                               lit_noise({261, 13, 6}, uint16, 50, 1, 2)));
  list.push_back(contrast_case("dark_frame", lit, {.window = 3, .dark_variance = 500},
                               lit_noise({261, 13, 1}, uint16, 50, 1, 2)));

  list.push_back(written_out("flow_index", row_of(float32, {0.5, 0.125, 0, -1, nan, inf}),
                             "speckle_flow_index exposure=0.25",
                             row_of(float32, {8, 128, 0, 0, 0, 0})));
});

VOXLANE_DEVICE_SUITE(Speckle);

TEST_P(Speckle, DarkFlatAndSaturatedWindowsHaveNoContrastAndNoFlow) {
  const Volume scan = noise({{67, 9, 2}}, uint8);
  const auto expect_zeros = [&](const Volume& frames, const SpeckleContrastOptions& options) {
    const Image contrast = speckle_contrast(frames.image(), options).evaluate(context);
    EXPECT_THAT(Volume::of(contrast, context).values, testing::Each(0));
    EXPECT_THAT(Volume::of(speckle_flow_index(contrast), context).values, testing::Each(0));
  };
  for (const double level : {0, 77, 255}) {
    expect_zeros(scan.map(uint8, [=](double) { return level; }), {});
  }
  for (const double level : {0.1, 1e-20, 7e20 / 3, nan, inf}) {
    expect_zeros(scan.map(float64, [=](double) { return level; }), {.window = 3});
  }
  const Volume words = scan.map(uint16, [](double value) { return value + 1; });
  expect_zeros(words, {.window = 3, .dark_level = 300});
  expect_zeros(words, {.window = 3, .dark_variance = 1e6});
  expect_zeros(words, {.window = 3, .saturation = 1});
}

TEST_P(Speckle, RecoversTheCamerasContrasts) {
  for (const PixelType type : {uint8, uint16}) {
    const SpeckleCamera camera({.width = 333, .height = 201, .type = type});
    const Volume contrast = Volume::of(
        speckle_contrast(camera.recording(3),
                         type == uint8 ? SpeckleContrastOptions{} : SpeckleContrastOptions{5, 3}),
        context);
    for (const auto& [name, region, flow, truth] : camera.patches(type == uint8 ? 0 : 1)) {
      double squares = 0;
      for (int64_t y = 0; y < region.size[1]; ++y) {
        for (int64_t x = 0; x < region.size[0]; ++x) {
          squares += std::pow(contrast.at(moved(region.start, {x, y, 0})), 2);
        }
      }
      // A patch has some 2,000 independent pixels, so K is known to 1.6%.
      const double found =
          std::sqrt(squares / static_cast<double>(region.size[0] * region.size[1]));
      EXPECT_NEAR(found / truth, 1, 0.05) << name;
    }
  }
}

TEST(SpeckleCamera, GivesEachFrameTheSameEachTimeAndAnotherSeedOthers) {
  const SpeckleCamera camera({.width = 67, .height = 5});
  const auto recording = camera.recording(3).to_vector<std::uint8_t>();
  std::vector<std::uint8_t> padded(std::size_t{70} * 5, 1);
  camera.grab(2, {padded.data(), 70});
  for (int64_t y = 0; y < 5; ++y) {
    EXPECT_TRUE(std::equal(&padded[70 * y], &padded[70 * y + 67], &recording[67 * (10 + y)]));
    EXPECT_EQ(padded[70 * y + 67], 1);
  }
  EXPECT_FALSE(std::equal(recording.begin(), recording.begin() + 67, &recording[335]));
  EXPECT_NE(SpeckleCamera({67, 5, uint8, 2}).recording(3).to_vector<std::uint8_t>(), recording);
  EXPECT_THAT(error_from([] { SpeckleCamera({.type = float32}); }), HasSubstr("uint8 or uint16"));
}

TEST(SpeckleContrast, SaysWhatIsWrongWithItsArguments) {
  const Volume frames = noise({{9, 7, 4}}, uint8);
  for (const auto& [steps, words] : std::vector<std::pair<std::string, std::string>>{
           {"speckle_contrast window=4", "window must be odd"},
           {"speckle_contrast window=33", "from 1 to 31"},
           {"speckle_contrast window=1", "a variance takes 2 to 65536 values"},
           {"speckle_contrast window=31 frames=69", "has 66309"},
           {"speckle_contrast frames=3 average=3", "takes 5 frames, and the recording has 4"},
           {"speckle_contrast average=0", "average must be from 1"},
           {"speckle_contrast gain=-1", "gain must be at least 0"},
           {"speckle_flow_index", "run speckle_contrast first"},
           {"speckle_contrast speckle_flow_index exposure=0", "exposure must be"}}) {
    EXPECT_THAT(error_from(frames, steps), HasSubstr(words));
  }
  const auto with = [&](const SpeckleContrastOptions& options) {
    return error_from([&] { speckle_contrast(frames.image(), options); });
  };
  EXPECT_THAT(with({.dark = noise({{7, 9, 1}}).image()}), HasSubstr("dark is 7x9"));
  EXPECT_THAT(with({.dark = frames.image(), .dark_level = 1}), HasSubstr("not both"));
  EXPECT_THAT(with({.dark = frames.image(), .dark_variance = 1}), HasSubstr("gives the variance"));
}

}  // namespace
}  // namespace voxlane::test
