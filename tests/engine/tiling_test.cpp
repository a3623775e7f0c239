#include <gmock/gmock.h>

#include "device/device.hpp"
#include "support/on_every_device.hpp"
#include "support/streams.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using testing::Not;

VOXLANE_DEVICE_SUITE(Tiling);

constexpr std::int64_t kibibyte = 1024;

Image after(const std::string& steps, const Image& image) {
  return parse_steps(split_steps(steps))(image);
}

struct TiledRun {
  std::string plan;
  Statistics counts;
};

/// Streams `image` out under a budget, and expects the bits of the whole run.
TiledRun in_tiles(const Image& image, std::int64_t memory, const Context& whole) {
  TiledRun run;
  const Context tight({.device = whole.device().name,
                       .memory = memory,
                       .explain = [&](const std::string& plan) { run.plan += plan; }});
  EXPECT_TRUE(streamed_bytes_of(image, tight) == bytes_of(image, whole)) << run.plan;
  run.counts = tight.statistics();
  EXPECT_LE(run.counts.peak_bytes, memory);
  EXPECT_GT(run.counts.tiles, 1);
  return run;
}

TEST_P(Tiling, MovesEachVoxelOfSlabsOnce) {
  const auto reads = std::make_shared<Reads>();
  const Image input = streamed(noise({{128, 128, 128}}).image(), true, reads);
  const TiledRun run =
      in_tiles(after("gaussian sigma=0.5 gradient_magnitude", input), 4096 * kibibyte, context);
  EXPECT_THAT(run.plan, HasSubstr("slabs of 128x128x"));
  EXPECT_THAT(run.plan, HasSubstr("overlapped"));
  // Once for the tiles, and once for the whole run.
  EXPECT_EQ(reads->bytes, 2 * input.byte_count());
  EXPECT_EQ(reads->finished, 2);
  EXPECT_EQ(run.counts.uploaded_bytes, GetParam() == "cpu" ? 0 : input.byte_count());
  EXPECT_EQ(run.counts.downloaded_bytes, run.counts.uploaded_bytes);
}

TEST_P(Tiling, CutsBricksWhenASliceIsTooLarge) {
  const Image input = streamed(noise({{301, 203, 23}}).image(), true);
  const TiledRun run = in_tiles(after("gaussian sigma=0.5", input), 150 * kibibyte, context);
  EXPECT_THAT(run.plan, HasSubstr("bricks"));
}

TEST_P(Tiling, StreamsALarge2DImageInBands) {
  const Image input = streamed(noise({{301, 403, 1}}).image(), true);
  const TiledRun run = in_tiles(after("gaussian sigma=0.5", input), 100 * kibibyte, context);
  EXPECT_THAT(run.plan, Not(HasSubstr("stage 2")));
}

TEST_P(Tiling, SpillsBetweenWholeLinePasses) {
  const Image input = streamed(noise({{67, 65, 63}}).image(), true);
  const TiledRun run =
      in_tiles(after("recursive_gaussian sigma=20", input), 200 * kibibyte, context);
  EXPECT_THAT(run.plan, HasSubstr(GetParam() == "cpu" ? "to a temporary file" : "to host memory"));
}

TEST_P(Tiling, FindsOneThresholdForTheWholeImage) {
  Volume ramp{{{128, 64, 128}}};
  ramp.each([&](const Index& voxel, int) { ramp.at(voxel) = std::sqrt(voxel[0] + 9 * voxel[2]); });
  const Image input = streamed(ramp.image(), true);
  const TiledRun run = in_tiles(after("gaussian sigma=0.5 otsu", input), 1024 * kibibyte, context);
  EXPECT_EQ(run.plan.find("gaussian"), run.plan.rfind("gaussian")) << "computed twice";
}

TEST_P(Tiling, CutsAChainWhoseHalosOutgrowTheTiles) {
  Image image = streamed(noise({{40, 40, 120}}).image(), true);
  for (int step = 0; step < 12; ++step) image = gaussian(image, {.sigma = 0.5});
  EXPECT_THAT(in_tiles(image, 200 * kibibyte, context).plan, HasSubstr("stage 2"));
}

TEST_P(Tiling, WrapsAroundAnImageThatDoesNotFit) {
  const Image input = streamed(noise({{67, 65, 63}}).image(), false);
  in_tiles(after("gaussian sigma=0.5 border=wrap", input), 150 * kibibyte, context);
}

TEST_P(Tiling, ProjectsAStreamWithoutCopyingIt) {
  const auto zero_or_less = [](double value) {
    return value > 0 ? 0.0 : value > -50 ? -0.0 : value;
  };
  const Image input =
      streamed(noise({{67, 65, 203}}).map(PixelType::float32, zero_or_less).image(), true);
  const TiledRun run = in_tiles(max_projection(input), 1024 * kibibyte, context);
  EXPECT_THAT(run.plan, Not(HasSubstr("#1 to ")));
}

TEST_P(Tiling, TakesAFewLongLinesAtATime) {
  const Image input = streamed(noise({{24, 20000, 1}}).image(), true);
  in_tiles(after("recursive_gaussian sigma=3", input), 1024 * kibibyte, context);
}

TEST_P(Tiling, NamesBytesThatAreEnough) {
  const Image smooth =
      after("gaussian sigma=20,0,20", streamed(noise({{40, 5, 20}}).image(), false));
  const std::string message =
      error_from([&] { bytes_of(smooth, Context({.device = GetParam(), .memory = 100})); });
  EXPECT_THAT(message, HasSubstr("the memory budget is 100"));
  in_tiles(smooth, bytes_named_in(message), context);
}

TEST_P(Tiling, KeepsResultsThatAreTooLargeElsewhere) {
  const Image smooth =
      after("gaussian sigma=0.5", noise({{67, 65, 63}}, PixelType::float32, 2).image());
  const Context tight({.device = GetParam(), .memory = 400 * kibibyte});
  const MemoryPool& pool = open_device(GetParam()).pool();
  const std::int64_t live = pool.live_bytes();
  const std::vector kept = evaluate({smooth, gradient_magnitude(smooth)}, tight);
  EXPECT_EQ(pool.live_bytes(), live);
  EXPECT_TRUE(bytes_of(kept[0], tight) == bytes_of(smooth, context));
  EXPECT_TRUE(bytes_of(kept[1], context) == bytes_of(gradient_magnitude(smooth), context));
}

TEST_P(Tiling, CountsIdleMemoryAgainstTheBudget) {
  const Image input = streamed(noise({{67, 65, 63}}).image(), true);
  MemoryPool& pool = open_device(GetParam()).pool();
  pool.trim(0);
  pool.take(4096 * kibibyte);
  streamed_bytes_of(after("gaussian sigma=0.5", input),
                    Context({.device = GetParam(), .memory = 400 * kibibyte}));
  EXPECT_LE(pool.idle_bytes(), 400 * kibibyte);
}

}  // namespace
}  // namespace voxlane::test
