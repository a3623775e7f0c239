#include "host.hpp"

namespace voxlane::test {
namespace {

VOXLANE_C_SUITE(Speckle);

std::array<double, 4> counts_of(int stream) {
  std::array<double, 4> counts{};
  EXPECT_OK(voxlane_speckle_counts, stream, &counts[0], &counts[1], &counts[2], &counts[3]);
  return counts;
}

TEST_P(Speckle, EveryMapMatchesALoop) {
  const auto frame = Pixels<std::uint16_t>(37, 19, 1, 3).fill_with_noise(1);
  const int stream = open_stream(context, frame, "window=5 exposure=0.005 dark_level=0.5");
  const std::array regions{1, 2, 5, 3, 30, 10, 7, 9};
  ASSERT_OK(voxlane_speckle_set_regions, stream, regions.data(), 8);
  ASSERT_OK(voxlane_speckle_set_colour_range, stream, 200.0, 456.0);
  ASSERT_TRUE(is_ok(push(stream, frame)));

  Floats contrast(37, 19, 1, 1);
  Floats flow(37, 19, 1, 2);
  Pixels<std::uint32_t> colours(37, 19, 1, 5);
  std::array<double, 3> region_flow{-1, -1, -1};
  double number = -1;
  ASSERT_OK(voxlane_speckle_pull, stream, contrast.data(), contrast.length, contrast.stride,
            flow.data(), flow.length, flow.stride, colours.data(), colours.length, colours.stride,
            region_flow.data(), 3, VOXLANE_FOREVER, &number);
  EXPECT_EQ(number, 0);
  const auto k = contrast_of(frame, 5, 0.5);
  const auto flow_at = [&](int x, int y, int z) { return 100 / std::pow(k(x, y, z), 2); };
  EXPECT_TRUE(contrast.equals(k, rounding));
  EXPECT_TRUE(flow.equals(flow_at, rounding));

  std::array<unsigned, VOXLANE_PALETTE_LENGTH> palette{};
  ASSERT_OK(voxlane_speckle_palette, palette.data(), VOXLANE_PALETTE_LENGTH);
  EXPECT_TRUE(colours.equals([&](int x, int y, int) {
    return palette[std::clamp(static_cast<int>(flow(x, y) - 200), 0, 255)];
  }));
  for (std::size_t region = 0; region < 2; ++region) {
    const int* const box = &regions[4 * region];
    const int count = box[2] * box[3];
    double mean = 0;
    for (int i = 0; i < count; ++i)
      mean += std::pow(k(box[0] + i % box[2], box[1] + i / box[2], 0), 2) / count;
    EXPECT_NEAR(region_flow[region] * mean / 100, 1, rounding);
  }
  EXPECT_EQ(region_flow[2], -1);
}

TEST_P(Speckle, ALargerFrameIsRefusedUnlessItsStrideIsGiven) {
  const int stream = open_stream(context, Bytes(21, 9), "");
  Bytes larger(32, 16);
  EXPECT_FAILS(VOXLANE_REFUSED, "21x9", voxlane_speckle_push, stream, larger.data(), larger.length,
               larger.type, 0, 0);
  ASSERT_OK(voxlane_speckle_push, stream, larger.data(), larger.length, larger.type, 32, 0);
  Floats map(32, 16);
  EXPECT_FAILS(VOXLANE_REFUSED, "21x9", voxlane_speckle_pull, stream, map.data(), map.length, 0,
               nullptr, 0, 0, nullptr, 0, 0, nullptr, 0, 0, nullptr);
}

TEST_P(Speckle, ADarkFrameIsAHandleThatMayThenBeClosed) {
  const Bytes frame = Bytes(21, 9).fill_with_noise(2);
  const int dark = Floats(21, 9).fill([](int, int, int) { return 0.5; }).upload(context);
  const int stream = open_stream(context, frame, "dark=" + std::to_string(dark));
  ASSERT_OK(voxlane_close, dark);
  Floats contrast(21, 9);
  ASSERT_TRUE(is_ok(push(stream, frame)));
  ASSERT_TRUE(is_ok(pull(stream, contrast)));
  EXPECT_TRUE(contrast.equals(contrast_of(frame, 7, 0.5), rounding));
}

TEST_P(Speckle, AReaderThatFallsBehindLosesMapsOrHoldsTheCameraUp) {
  const Bytes frame = Bytes(21, 9).fill_with_noise(3);
  Floats contrast(21, 9);
  double number = -1;
  const int dropping = open_stream(context, frame, "backlog=2");
  EXPECT_TRUE(gave(pull(dropping, contrast, 1), VOXLANE_TIMED_OUT, "timed out"));
  for (int i = 0; i < 7; ++i) ASSERT_TRUE(is_ok(push(dropping, frame, 0)));
  EXPECT_THAT(counts_of(dropping), testing::ElementsAre(7, 0, 5, 2));
  ASSERT_TRUE(is_ok(pull(dropping, contrast, 0, &number)));
  EXPECT_EQ(number, 5);

  const int waiting = open_stream(context, frame, "backlog=3 when_behind=wait");
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(is_ok(push(waiting, frame, 0)));
  EXPECT_TRUE(gave(push(waiting, frame, 1), VOXLANE_TIMED_OUT, "timed out"));
  ASSERT_TRUE(is_ok(pull(waiting, contrast, 0, &number)));
  EXPECT_EQ(number, 0);
  EXPECT_THAT(counts_of(waiting), testing::ElementsAre(3, 1, 0, 2));
}

TEST_P(Speckle, TheCamerasFlowsAreRecovered) {
  Pixels<std::uint16_t> frame(695, 519, 1, 3);
  int camera = 0;
  ASSERT_OK(voxlane_simulator_open, frame.type, frame.width, frame.height, "seed=7", &camera);
  constexpr int count = VOXLANE_SIMULATOR_PATCHES;
  std::array<int, 4 * count> regions{};
  std::array<double, count> truth{};
  std::array<double, count> contrast{};
  ASSERT_OK(voxlane_simulator_patches, camera, 12.0, regions.data(), 4 * count, truth.data(), count,
            contrast.data(), count);
  EXPECT_FAILS(VOXLANE_REFUSED, "whole", voxlane_simulator_grab, camera, 0.5, frame.data(),
               frame.length, frame.type, frame.stride);
  ASSERT_OK(voxlane_simulator_grab, camera, 12.0, frame.data(), frame.length, frame.type,
            frame.stride);
  EXPECT_TRUE(frame.equals(frame)) << "the padding was written";

  const int stream = open_stream(context, frame, "window=11");
  ASSERT_OK(voxlane_speckle_set_regions, stream, regions.data(), 4 * count);
  ASSERT_TRUE(is_ok(push(stream, frame)));
  std::array<double, count> flow{};
  ASSERT_OK(voxlane_speckle_pull, stream, nullptr, 0, 0, nullptr, 0, 0, nullptr, 0, 0, flow.data(),
            count, VOXLANE_FOREVER, nullptr);
  // One frame has a few thousand pixels in a patch, which gives K² to some 3%.
  for (int patch = 0; patch < count; ++patch) {
    EXPECT_NEAR(flow[patch] / flow[0] / truth[patch], 1, 0.1);
    EXPECT_NEAR(flow[patch] * 2 * contrast[patch] * contrast[patch], 1, 0.1);
  }
}

}  // namespace
}  // namespace voxlane::test
