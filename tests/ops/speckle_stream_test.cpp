#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "support/on_every_device.hpp"
#include "voxlane/error.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/speckle.hpp"

namespace voxlane::test {
namespace {

using enum PixelType;
using namespace std::chrono_literals;
using testing::HasSubstr;

const Patience for_ever{std::chrono::duration<double>(inf)};

/// A recording's bytes, to push from.
struct Film {
  Film(const Image& image, const Context& context)
      : size(image.geometry().size), bytes(image.byte_count()) {
    image.copy_to(bytes, context);
  }

  Rows<const void> frame(int64_t number) const {
    return {&bytes[number * (std::ssize(bytes) / size[2])]};
  }

  Index size;
  std::vector<std::byte> bytes;
};

/// Every map of a stream that is read after each frame, with the recording's operations beside it.
Case stream_case(std::string name, const Volume& frames, const SpeckleContrastOptions& options) {
  const auto streamed = [=](const Image& image, const Context& context) {
    const Film film(image, context);
    const auto [width, height, depth] = film.size;
    SpeckleStream stream(width, height, image.type(), {.contrast = options, .backlog = 2}, context);
    stream.set_regions(std::array{Region{{1, 1, 0}, {width - 1, 2, 1}}});
    const Geometry geometry = speckle_contrast(image, options).geometry();
    std::vector<float> maps(geometry.voxel_count());
    float* next = maps.data();
    std::vector<std::uint32_t> colours(width * height);
    std::array<double, 1> flow{};
    for (int64_t z = 0; z < depth; ++z) {
      stream.push(film.frame(z));
      if (stream.pull({{next}, {}, {colours.data()}, flow})) next += width * height;
    }
    return Image(maps, geometry);
  };
  return {std::move(name), frames, streamed, [=](const Volume& volume) {
            return Volume::of(speckle_contrast(volume.image(), options), Context({"cpu"}));
          }};
}

const Cases speckle_stream_cases("speckle_stream", [](CaseList& list) {
  list.push_back(stream_case("small", noise(oblique({9, 5, 4}), uint8), {}));
  list.push_back(
      stream_case("rolling", noise(oblique({261, 5, 14}), uint8), {.frames = 9, .average = 2}));
});

VOXLANE_DEVICE_SUITE(SpeckleStreams);

std::vector<float> map_of(const std::vector<float>& maps, int64_t number, int64_t pixels) {
  return {maps.begin() + number * pixels, maps.begin() + (number + 1) * pixels};
}

TEST_P(SpeckleStreams, GiveTheBitsOfTheOperationsThroughPaddedAndPinnedRows) {
  constexpr int64_t width = 531, height = 35, depth = 12, stride = 540;
  const Image frames = noise({{width, height, depth}}, uint16).image();
  const SpeckleContrastOptions options{
      .window = 3,
      .frames = 3,
      .average = 3,
      .dark = noise({{width, height, 1}}, uint8).map(uint16, std::identity()).image()};
  const Image all = speckle_contrast(frames, options).evaluate(context);
  const auto contrasts = all.to_vector<float>(context);
  const auto flows = speckle_flow_index(all, {0.005}).to_vector<float>(context);
  const auto padded = pad(frames, {.after = {stride - width, 0, 0}}).to_vector<std::uint16_t>();

  SpeckleStream stream(width, height, uint16, {options, 0.005, 1}, context);
  const auto pinned = context.allocate_pinned(width * height * 4);
  const std::span contrast(static_cast<float*>(pinned.get()), width * height);
  std::vector<float> flow(stride * height, -1);
  for (int64_t z = 0; z < depth; ++z) {
    ASSERT_TRUE(stream.push({&padded[z * stride * height], stride}));
    const auto number = stream.pull({{contrast.data()}, {flow.data(), stride}});
    ASSERT_EQ(number, z < 4 ? std::nullopt : std::optional(z));
    if (!number) continue;
    EXPECT_TRUE(std::ranges::equal(contrast, map_of(contrasts, z - 4, width * height)));
    for (int64_t y = 0; y < height; ++y) {
      const float* expected = &flows[((z - 4) * height + y) * width];
      EXPECT_TRUE(std::equal(expected, expected + width, &flow[y * stride]));
      EXPECT_EQ(flow[y * stride + width], -1);
    }
  }
}

TEST_P(SpeckleStreams, ColourTheFlowAndAverageItsMeasuredPixelsInRegions) {
  constexpr int64_t width = 531, height = 75;
  Volume frame = noise({{width, height, 1}}, uint8);
  frame.each([&](const Index& at, int) { frame.at(at) *= at[0] < 40 ? 0 : 1; });
  const std::vector<Region> regions{{{0, 0, 0}, {width, height, 1}},
                                    {{30, 3, 0}, {490, 67, 1}},
                                    {{530, 74, 0}, {1, 1, 1}},
                                    {{2, 2, 0}, {9, 9, 1}}};
  SpeckleStream stream(width, height, uint8, {}, context);
  stream.set_regions(regions);
  stream.set_colour_range(1, 2);
  const Film film(frame.image(), context);
  std::vector<float> flow(width * height);
  std::vector<std::uint32_t> colours(flow.size());
  std::array<double, 4> means{}, alone{};
  stream.push(film.frame(0));
  stream.push(film.frame(0));
  ASSERT_TRUE(stream.pull({.region_flow = alone}));
  ASSERT_TRUE(stream.pull({{}, {flow.data()}, {colours.data()}, means}));
  EXPECT_EQ(alone, means);

  for (std::size_t i = 0; i < flow.size(); ++i) {
    const auto place = static_cast<std::size_t>(std::clamp((flow[i] - 1.0) * 256, 0.0, 255.0));
    ASSERT_EQ(colours[i], flow[i] > 0 ? speckle_palette()[place] : 0) << i;
  }
  EXPECT_THAT(colours, testing::IsSupersetOf({0U, speckle_palette()[0], speckle_palette()[255]}));
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const auto& [start, size] = regions[i];
    double sum = 0, count = 0;
    for (int64_t y = start[1]; y < start[1] + size[1]; ++y) {
      for (int64_t x = start[0]; x < start[0] + size[0]; ++x) {
        sum += flow[y * width + x] > 0 ? 1.0 / flow[y * width + x] : 0;
        count += flow[y * width + x] > 0 ? 1 : 0;
      }
    }
    EXPECT_NEAR(means[i], count > 0 ? count / sum : 0, 2e-6 * means[i]) << i;
  }
  EXPECT_EQ(means[3], 0);
}

TEST_P(SpeckleStreams, RecoverTheCamerasFlowRatios) {
  const SpeckleCamera camera({.width = 401, .height = 161});
  const Film film(camera.recording(50), context);
  SpeckleStream stream(401, 161, uint8, {}, context);
  std::vector<Region> regions;
  for (const auto& patch : camera.patches()) regions.push_back(patch.region);
  stream.set_regions(regions);
  std::array<double, 4> flow{}, mean{};
  for (int64_t z = 0; z < 50; ++z) {
    stream.push(film.frame(z));
    ASSERT_EQ(stream.pull({.region_flow = flow}), z);
    for (std::size_t i = 0; i < 4; ++i) mean[i] += flow[i] / camera.patches(z)[i].flow / 50;
  }
  // 80,000 pixels give each to 0.5%.
  for (const double each : mean) EXPECT_NEAR(each / 10, 1, 0.02);
}

TEST_P(SpeckleStreams, AverageOutNoiseThatLeavesWindowsUnderZero) {
  constexpr int64_t width = 531, height = 301;
  constexpr double counts = 30, squared = 0.005;
  std::mt19937 random(1);
  std::gamma_distribution light(1 / squared, counts * squared);
  std::vector<std::uint8_t> frame(width * height);
  for (auto& pixel : frame)
    pixel = static_cast<std::uint8_t>(std::poisson_distribution(light(random))(random));
  SpeckleStream stream(width, height, uint8, {.contrast = {.gain = 1}}, context);
  stream.set_regions(std::array{Region{{3, 3, 0}, {width - 6, height - 6, 1}}});
  std::vector<float> contrast(frame.size()), squares(frame.size());
  std::array<double, 1> flow{};
  stream.push({frame.data()});
  ASSERT_TRUE(stream.pull(
      {.contrast = {contrast.data()}, .region_flow = flow, .squared_contrast = {squares.data()}}));
  EXPECT_NEAR(flow[0], 0.5 / squared, 8);  // three standard errors
  EXPECT_GT(std::ranges::count_if(squares, [](float each) { return each < 0; }),
            width * height / 5);
  for (std::size_t i = 0; i < frame.size(); ++i) {
    ASSERT_NEAR(contrast[i] * contrast[i], std::max(squares[i], 0.0F), 1e-7) << i;
  }
}

TEST_P(SpeckleStreams, DropTheOldestMapsAndCountThem) {
  const Image frames = noise({{35, 9, 12}}, uint8).image();
  const Film film(frames, context);
  const auto expected = speckle_contrast(frames, {.average = 2}).to_vector<float>(context);
  SpeckleStream stream(35, 9, uint8, {.contrast = {.average = 2}, .backlog = 3}, context);
  for (int64_t z = 0; z < 12; ++z) EXPECT_TRUE(stream.push(film.frame(z)));
  EXPECT_THAT(stream.counts(), testing::FieldsAre(12, 0, 8, 3));
  std::vector<float> map(std::size_t{35} * 9);
  for (int64_t z = 9; z < 12; ++z) {
    EXPECT_EQ(stream.pull({{map.data()}}), z);
    EXPECT_EQ(map, map_of(expected, z - 1, std::ssize(map)));
  }
  EXPECT_EQ(stream.pull({{map.data()}}, {1ms}), std::nullopt);
  EXPECT_THAT(stream.counts(), testing::FieldsAre(12, 3, 8, 0));
}

TEST_P(SpeckleStreams, GiveWholeMapsWhileTwoReadersRaceTheCamera) {
  constexpr int64_t pixels = int64_t{261} * 67, depth = 150;
  const Image frames = noise({{261, 67, depth}}, uint8).image();
  const Film film(frames, context);
  const auto expected = speckle_contrast(frames, {.average = 2}).to_vector<float>(context);
  for (const WhenBehind policy : {WhenBehind::drop_oldest, WhenBehind::wait}) {
    SpeckleStream stream(261, 67, uint8, {{.average = 2}, 1, 1, policy}, context);
    const auto read = [&](const std::stop_token& stop) {
      std::vector<float> map(pixels);
      while (!stop.stop_requested() || stream.counts().waiting > 0) {
        const auto number = stream.pull({{map.data()}}, {1ms});
        EXPECT_TRUE(!number || map == map_of(expected, *number - 1, pixels));
      }
    };
    {
      const std::array readers{std::jthread(read), std::jthread(read)};
      for (int64_t z = 0; z < depth; ++z) EXPECT_TRUE(stream.push(film.frame(z), for_ever));
    }
    const SpeckleCounts counts = stream.counts();
    EXPECT_EQ(counts.pulled + counts.dropped, depth - 1);
    EXPECT_TRUE(policy == WhenBehind::drop_oldest || counts.dropped == 0);
  }
}

TEST_P(SpeckleStreams, WaitUntilATimeoutOrAStop) {
  const Film film(noise({{35, 9, 1}}, uint8).image(), context);
  SpeckleStream stream(35, 9, uint8, {.backlog = 1, .when_behind = WhenBehind::wait}, context);
  const auto expect_stopped = [](const auto& call) {
    const std::jthread blocked([&](const std::stop_token& stop) {
      EXPECT_THROW(call(Patience{for_ever.timeout, stop}), Cancelled);
    });
    std::this_thread::sleep_for(10ms);
  };
  expect_stopped([&](const Patience& patience) { stream.pull({}, patience); });
  EXPECT_TRUE(stream.push(film.frame(0)));
  EXPECT_FALSE(stream.push(film.frame(0), {1ms}));
  expect_stopped([&](const Patience& patience) { stream.push(film.frame(0), patience); });
  EXPECT_THAT(stream.counts(), testing::FieldsAre(1, 0, 0, 1));
  EXPECT_EQ(stream.pull({}), 0);
}

TEST(SpeckleStream, RefusesBadArgumentsAndLosesNoMap) {
  const Context small({.device = "cpu", .memory = 1 << 20});
  const auto opening = [&](int64_t width, const SpeckleStreamOptions& options) {
    return error_from([&] { SpeckleStream(width, 100, uint8, options, small); });
  };
  EXPECT_THAT(opening(0, {}), HasSubstr("speckle stream"));
  EXPECT_THAT(opening(9, {.backlog = 0}), HasSubstr("backlog must be"));
  EXPECT_THAT(opening(9, {.exposure = nan}), HasSubstr("exposure must be"));
  EXPECT_THAT(opening(1000, {}), HasSubstr("it needs 2100000 bytes"));

  SpeckleStream stream(9, 5, uint8, {}, small);
  std::vector<float> room(45);
  std::array<double, 1> flow{};
  stream.push({room.data()});
  const Region whole{{}, {9, 5, 1}};
  stream.set_regions(std::array{whole, whole});
  EXPECT_THAT(error_from([&] { stream.push({}); }), HasSubstr("null pointer"));
  EXPECT_THAT(error_from([&] { stream.push({room.data(), 8}); }), HasSubstr("stride"));
  EXPECT_THAT(error_from([&] { stream.pull({{room.data(), -9}}); }), HasSubstr("stride"));
  EXPECT_THAT(error_from([&] { stream.pull({.region_flow = flow}); }), HasSubstr("2 regions"));
  EXPECT_THAT(error_from([&] { stream.pull({}, {-1s}); }), HasSubstr("timeout"));
  EXPECT_THAT(error_from([&] { stream.set_regions(std::array{Region{{1}, {9, 5, 1}}}); }),
              HasSubstr("not a part of the frame"));
  EXPECT_THAT(error_from([&] { stream.set_colour_range(2, 2); }), HasSubstr("must rise"));
  EXPECT_THAT(stream.counts(), testing::FieldsAre(1, 0, 0, 1));
}

}  // namespace
}  // namespace voxlane::test
