// Progress, cancellation, and what the threads of a tiled run do when one of them fails.

#include <gmock/gmock.h>

#include <thread>

#include "device/device.hpp"
#include "support/on_every_device.hpp"
#include "support/streams.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

VOXLANE_DEVICE_SUITE(Progress);

constexpr Geometry slab_grid{.size = {128, 128, 48}};
/// Slabs under this budget are large enough to get threads of their own.
constexpr std::int64_t budget = 1500 << 10;

Image smooth(const Image& image) {
  return gaussian(image, {.sigma = 0.5});
}

TEST_P(Progress, RisesFromZeroToOneOnTheCallersThread) {
  std::vector<double> heard;
  const auto hear = [&, caller = std::this_thread::get_id()](double done) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    heard.push_back(done);
    return true;
  };
  const Context watched({.device = GetParam(), .memory = budget, .progress = hear});
  streamed_bytes_of(rescale(smooth(streamed(noise(slab_grid).image(), true))), watched);
  ASSERT_GT(heard.size(), 10);
  EXPECT_EQ(heard.front(), 0);
  EXPECT_EQ(heard.back(), 1);
  EXPECT_THAT(heard[heard.size() - 2], testing::AllOf(testing::Gt(0.8), testing::Lt(1)));
  EXPECT_TRUE(std::ranges::is_sorted(heard));
}

TEST_P(Progress, CancelsAndFreesAllMemory) {
  const auto reads = std::make_shared<Reads>();
  const Image input = streamed(noise(slab_grid).image(), true, reads);
  const MemoryPool& pool = open_device(GetParam()).pool();
  const std::int64_t live = pool.live_bytes();
  const Context impatient(
      {.device = GetParam(), .memory = budget, .progress = [](double done) { return done < 0.1; }});
  EXPECT_THROW(streamed_bytes_of(smooth(input), impatient), Cancelled);
  EXPECT_LT(reads->bytes, input.byte_count());
  EXPECT_EQ(pool.live_bytes(), live);
  EXPECT_TRUE(bytes_of(smooth(input), context) ==
              bytes_of(smooth(noise(slab_grid).image()), context));
}

TEST_P(Progress, PassesOnWhatAReaderOrASinkThrows) {
  struct Failing final : VoxelReader {
    void read(std::int64_t first, std::span<std::byte> voxels) override {
      if (first > slab_grid.voxel_count() / 2) throw std::out_of_range("the reader");
      std::ranges::fill(voxels, std::byte{});
    }
  };
  const Context tight({.device = GetParam(), .memory = budget});
  const Image failing =
      stream_in({[] { return std::make_unique<Failing>(); }}, PixelType::float32, slab_grid);
  const VoxelSink refuse = [](auto /*voxels*/) { throw std::length_error("the sink"); };
  for (const Image& image : {smooth(failing), failing}) {
    EXPECT_THROW(streamed_bytes_of(image, tight), std::out_of_range);
    EXPECT_THROW(stream_out(image, refuse, tight), std::length_error);
  }
}

TEST_P(Progress, CancelsAReaderThatNeverEnds) {
  struct Endless final : VoxelReader {
    void read(std::int64_t /*first*/, std::span<std::byte> /*voxels*/) override {
      for (;;) poll();
    }
  };
  const Image endless =
      stream_in({[] { return std::make_unique<Endless>(); }}, PixelType::float32, slab_grid);
  for (const std::int64_t memory : {std::int64_t{0}, budget}) {
    const auto hear = [calls = 0](double /*done*/) mutable { return ++calls < 3; };
    const Context impatient({.device = GetParam(), .memory = memory, .progress = hear});
    EXPECT_THROW(streamed_bytes_of(smooth(endless), impatient), Cancelled);
  }
}

TEST(ProgressOnTheCpu, CancelsWithinAPass) {
  const Image large = smooth(Image(std::vector<float>(1 << 24), {{256, 256, 256}}));
  double last = 0;
  const auto hear = [&](double done) { return (last = done) == 0; };
  EXPECT_THROW(large.evaluate(Context({.device = "cpu", .threads = 1, .progress = hear})),
               Cancelled);
  EXPECT_LT(last, 0.5);
}

TEST(ProgressOnTheCpu, CancelsWithinOneBlockOfAWideFilter) {
  const Image block = noise({{128, 8, 8}}).image();
  for (const Image& wide :
       {median(block, {.radius = 60}), bilateral(block, {.sigma = 25}),
        dilate(noise({{2048, 32, 32}}).image(), {.radius = {{1024, 32, 32}}})}) {
    // The only block's end would report all of it done.
    double last = 0;
    const auto hear = [&, calls = 0](double done) mutable { return last = done, ++calls < 2; };
    EXPECT_THROW(wide.evaluate(Context({.device = "cpu", .progress = hear})), Cancelled);
    EXPECT_LT(last, 0.5);
  }
}

TEST(ProgressOnTheCpu, CancelsWhileALongGraphIsPlanned) {
  bool is_planned = false;
  const Context impatient({.device = "cpu",
                           .memory = 48 << 10,
                           .progress = [](double /*done*/) { return false; },
                           .explain = [&](const std::string& /*plan*/) { is_planned = true; }});
  const Image slow = diffuse(noise({{20, 20, 20}}).image(), {.iterations = 2000});
  EXPECT_THROW(slow.evaluate(impatient), Cancelled);
  EXPECT_FALSE(is_planned);
}

}  // namespace
}  // namespace voxlane::test
