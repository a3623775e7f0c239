#include <gmock/gmock.h>

#include <thread>

#include "device/device.hpp"
#include "support/on_every_device.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;

VOXLANE_DEVICE_SUITE(Execution);

constexpr Geometry grid{.size = {67, 35, 19}};
constexpr std::int64_t voxels = std::int64_t{67} * 35 * 19;

Image edges_of(const Image& image) {
  return gradient_magnitude(gaussian(image, {.sigma = 0.5}));
}

TEST_P(Execution, MovesAPipelinesVoxelsOnceEachWay) {
  const Image mask = edges_of(noise(grid, PixelType::int16).image()) > 100;
  EXPECT_EQ(context.statistics().kernel_launches, 0);
  mask.to_vector<std::uint8_t>(context);

  const Statistics totals = context.statistics();
  const bool has_bus = GetParam() != "cpu";
  EXPECT_EQ(totals.uploaded_bytes, has_bus ? 2 * voxels : 0);
  EXPECT_EQ(totals.downloaded_bytes, has_bus ? voxels : 0);
  EXPECT_EQ(totals.kernel_launches, 2);
  EXPECT_EQ(totals.tiles, 1);
  EXPECT_EQ(totals.peak_bytes, (has_bus ? 6 : 4) * voxels);
  EXPECT_GT(totals.compute_seconds, 0);
}

TEST_P(Execution, RunsASharedStepOnce) {
  const Image smooth = gaussian(noise(grid).image(), {.sigma = 0.5});
  const Image slopes = gradient_magnitude(smooth);
  const auto both = evaluate({slopes, gaussian(smooth, {.sigma = 0.5}), smooth, slopes}, context);
  EXPECT_EQ(context.statistics().kernel_launches, 3);
  EXPECT_EQ(context.statistics().uploaded_bytes, GetParam() == "cpu" ? 0 : 4 * voxels);
  EXPECT_EQ(both.at(0).to_vector<float>(context), slopes.to_vector<float>(context));
  EXPECT_EQ(both.at(2).to_vector<float>(context), smooth.to_vector<float>(context));
  EXPECT_EQ(both.at(3).to_vector<float>(context), slopes.to_vector<float>(context));
  EXPECT_TRUE(evaluate({}, context).empty());
}

TEST_P(Execution, NeedsTwoBuffersForAChainOfAnyLength) {
  Image image = noise(grid).image();
  for (int step = 0; step < 20; ++step) image = gaussian(image, {.sigma = 0.5});
  image.evaluate(context);
  EXPECT_EQ(context.statistics().peak_bytes, 8 * voxels);
}

TEST_P(Execution, UsesPinnedMemoryAsAnyOther) {
  const Image input = noise(grid).image();
  const std::shared_ptr<void> from = context.allocate_pinned(4 * voxels);
  const std::shared_ptr<void> to = context.allocate_pinned(4 * voxels);
  input.copy_to({static_cast<std::byte*>(from.get()), 4 * voxels}, context);
  for (const std::int64_t memory : {std::int64_t{0}, 6 * voxels, voxels}) {
    const std::span result(static_cast<float*>(to.get()), voxels);
    std::ranges::fill(result, 0);
    edges_of({from, PixelType::float32, grid})
        .copy_to(std::as_writable_bytes(result), Context({.device = GetParam(), .memory = memory}));
    EXPECT_TRUE(std::ranges::equal(result, edges_of(input).to_vector<float>(context)));
  }
}

TEST_P(Execution, LeavesAnEvaluatedImageOnItsDevice) {
  const Image resident = noise(grid).image().evaluate(context);
  const std::int64_t uploaded = context.statistics().uploaded_bytes;
  edges_of(resident).evaluate(context);
  EXPECT_EQ(context.statistics().uploaded_bytes, uploaded);
  EXPECT_EQ(context.statistics().downloaded_bytes, 0);
}

TEST_P(Execution, TakesImagesFromEveryOtherDevice) {
  const Volume input = noise(grid, PixelType::int16, 2);
  const Volume expected = Volume::of(slice(input.image()), context);
  for (const std::string& other : present_devices()) {
    const Image elsewhere = input.image().evaluate(Context({.device = other}));
    expect_same(Volume::of(slice(elsewhere), context), expected, exact);
  }
}

TEST_P(Execution, CountsADownloadThatAnotherContextAsksFor) {
  const Context cpu({.device = "cpu"});
  noise(grid).image().evaluate(context).to_vector<float>(cpu);
  EXPECT_EQ(cpu.statistics().downloaded_bytes, GetParam() == "cpu" ? 0 : 4 * voxels);
}

TEST_P(Execution, ComputesOnlyWhatACropNeeds) {
  const Image huge = pad(noise(grid).image(), {.after = 20000, .value = 1});
  const Image corner = crop(gaussian(huge, {.sigma = 0.5}), {.start = 20000, .size = 4});
  EXPECT_THAT(corner.to_vector<float>(context), testing::Each(testing::FloatEq(1)));
  EXPECT_LT(context.statistics().peak_bytes, 1 << 20);
}

TEST_P(Execution, MayWriteOverItsOwnInput) {
  const Volume input = noise(grid);
  for (const std::int64_t memory : {std::int64_t{0}, 2 * voxels}) {
    const auto buffer =
        std::make_shared<std::vector<float>>(input.values.begin(), input.values.end());
    const Image image({buffer, buffer->data()}, PixelType::float32, grid);
    gaussian(image, {.sigma = 0.5})
        .copy_to(std::as_writable_bytes(std::span(*buffer)),
                 Context({.device = GetParam(), .memory = memory}));
    EXPECT_EQ(*buffer, gaussian(input.image(), {.sigma = 0.5}).to_vector<float>(context));
  }
}

TEST_P(Execution, MayCopyAnImageOntoAPartOfItself) {
  const Image original = noise({{128, 128, 40}}).image();
  const auto buffer = std::make_shared<std::vector<float>>(original.to_vector<float>(context));
  buffer->resize(buffer->size() + 1000);
  const std::span shifted = std::span(*buffer).subspan(1000);
  Image({buffer, buffer->data()}, PixelType::float32, original.geometry())
      .copy_to(std::as_writable_bytes(shifted), context);
  EXPECT_TRUE(std::ranges::equal(shifted, original.to_vector<float>(context)));
}

TEST_P(Execution, WorksAfterAFailedAllocation) {
  const Image image = row_of(PixelType::float32, {1, 2}).image();
  EXPECT_THROW(pad(image, {.after = {{40000, 40000, 40000}}}).evaluate(context), OutOfMemory);
  EXPECT_EQ((image + 1).to_vector<float>(context), (std::vector<float>{2, 3}));
}

TEST_P(Execution, ReturnsAllMemoryAfterAThousandCycles) {
  const MemoryPool& pool = open_device(GetParam()).pool();
  const Volume input = noise({{9, 7, 5}});
  edges_of(input.image()).evaluate(context);
  const std::int64_t live = pool.live_bytes();
  const std::int64_t idle = pool.idle_bytes();
  for (int cycle = 0; cycle < 1000; ++cycle) {
    edges_of(input.image()).evaluate(Context({.device = GetParam()}));
  }
  EXPECT_EQ(pool.live_bytes(), live);
  EXPECT_EQ(pool.idle_bytes(), idle);
}

TEST_P(Execution, GivesEightThreadsTheSerialResult) {
  constexpr int thread_count = 8;
  std::vector<Image> inputs;
  std::vector<std::vector<float>> expected;
  for (unsigned seed = 0; seed < thread_count; ++seed) {
    inputs.push_back(noise({{35, 19, 5}}, PixelType::float32, 1, seed).image());
    expected.push_back(edges_of(inputs.back()).to_vector<float>(context));
  }
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int i = 0; i < thread_count; ++i) {
    threads.emplace_back([&, i] {
      for (int call = 0; call < 200; ++call) {
        ASSERT_EQ(edges_of(inputs[i]).to_vector<float>(context), expected[i]);
      }
    });
  }
}

TEST_P(Execution, MakesUsesAndFreesAnImageOnDifferentThreads) {
  std::optional<Image> image;
  std::jthread([&] {
    image = (row_of(PixelType::float32, {1, 2}).image() + 1).evaluate(context);
  }).join();
  std::jthread([&] {
    EXPECT_EQ(image.value().to_vector<float>(context), (std::vector<float>{2, 3}));
  }).join();
  std::jthread([&] { image.reset(); }).join();
}

TEST(Graph, MayBeTooDeepForRecursion) {
  Image image = row_of(PixelType::float32, {0}).image();
  for (int step = 0; step < 100000; ++step) image = image + 1;
  EXPECT_EQ(image.to_vector<float>(Context({.device = "cpu"})), std::vector<float>{100000});
}

TEST(Image, RefusesVoxelsThatDoNotFitTheirDescription) {
  const auto make = [](const Geometry& geometry) { Image(std::vector<float>(8), geometry); };
  EXPECT_THAT(error_from([&] { make({{3, 3, 1}}); }), HasSubstr("needs 9 values, and 8"));
  EXPECT_THAT(error_from([&] { make({{8, 1, 0}}); }), HasSubstr("not 8x1x0"));
  EXPECT_THAT(error_from([&] { make({{2, 2, 2}, {1, 0, 1}}); }), HasSubstr("spacing must be"));
  EXPECT_THAT(error_from([&] { make({.size = {2, 2, 2}, .direction = {}}); }), HasSubstr("span"));
  const Image image(std::vector<float>(1), {});
  EXPECT_THAT(error_from([&] { image.to_vector<double>(); }), HasSubstr("float32, not float64"));
  EXPECT_THAT(error_from([&] { image.copy_to({}); }), HasSubstr("has 4 bytes"));
}

}  // namespace
}  // namespace voxlane::test
