// Volumes large enough for their transfers to overlap, or for counts that do not fit 32 bits.

#include "exec/runner.hpp"
#include "support/on_every_device.hpp"
#include "support/streams.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

VOXLANE_DEVICE_SUITE(Large);

constexpr std::int64_t gibibyte = std::int64_t{1} << 30;

/// A cube of zeros, made on the device, with `value` in its last voxel.
Image lit_in_the_last_voxel(PixelType type, std::int64_t side, double value,
                            const Context& context) {
  const Index before{side - 1, side - 1, side - 1};
  return pad(row_of(type, {value}).image(), {.before = before, .value = 0}).evaluate(context);
}

bool lacks_memory(const Context& context) {
  // An OpenCL device on the CPU would take minutes.
  const DeviceInfo& device = context.device();
  return device.memory_bytes < 20 * gibibyte || (!device.is_gpu && device.name != "cpu");
}

TEST_P(Large, FindsTheLastVoxelOfOverTwoBillion) {
  if (lacks_memory(context)) GTEST_SKIP() << "needs a GPU or a CPU with 20 GiB";
  constexpr std::int64_t side = 1291;
  const Image mask =
      threshold(lit_in_the_last_voxel(PixelType::uint8, side, 7, context), {.lower = 1})
          .evaluate(context);
  EXPECT_EQ(summarize(mask, context).count, side * side * side);
  EXPECT_EQ(histogram(mask, {.bins = 2}, context).counts,
            (std::vector{side * side * side - 1, std::int64_t{1}}));
  EXPECT_EQ(max_projection(mask).to_vector<std::uint8_t>(context).back(), 1);
  const std::vector objects = measure_labels(components(mask), {}, context);
  ASSERT_EQ(objects.size(), 1U);
  EXPECT_EQ(objects[0].start, (Index{side - 1, side - 1, side - 1}));
  const Image smooth = mean(mask).evaluate(context);
  EXPECT_NEAR(crop(smooth, {.start = side - 1}).to_vector<float>(context).at(0), 8. / 27, 1e-6);
}

TEST_P(Large, FiltersFourGibibytes) {
  if (lacks_memory(context)) GTEST_SKIP() << "needs a GPU or a CPU with 20 GiB";
  const Image large = lit_in_the_last_voxel(PixelType::float32, 1025, 1, context);
  const Image little = lit_in_the_last_voxel(PixelType::float32, 64, 1, context);
  for (const char* steps : {"gaussian sigma=0,0,4", "laplacian"}) {
    const Pipeline filter = parse_steps(split_steps(steps));
    EXPECT_EQ(crop(filter(large).evaluate(context), {.start = 1025 - 8}).to_vector<float>(context),
              crop(filter(little), {.start = 64 - 8}).to_vector<float>(context));
  }
}

// An OpenCL driver may find a buffer's memory only when a kernel first uses it.
TEST_P(Large, RefusesAnAllocationThatTheCardCannotHold) {
  if (!context.device().is_gpu) GTEST_SKIP() << "needs a GPU";
  Device& device = Runner::of(context).device();
  const std::int64_t eighth = context.device().memory_bytes / 8;
  std::vector<std::shared_ptr<void>> held;
  EXPECT_THROW(while (held.size() < 9) held.push_back(device.allocate(eighth)), OutOfMemory);
  held.clear();
  EXPECT_EQ(summarize(lit_in_the_last_voxel(PixelType::uint8, 64, 7, context), context).max, 7);
}

TEST_P(Large, OverlapsTransfersOfWhatFitsWithTheSameBits) {
  if (lacks_memory(context)) GTEST_SKIP() << "needs a GPU or a CPU with 20 GiB";
  const Image input =
      streamed(pad(noise({{67, 35, 19}}).image(), {.after = 301, .border = Border::wrap}), true);
  const Image resident = input.evaluate(context);
  for (const char* steps : {"gaussian sigma=2", "gaussian rescale", "recursive_gaussian"}) {
    const Pipeline filter = parse_steps(split_steps(steps));
    const Context counted({.device = GetParam()});
    EXPECT_TRUE(streamed_bytes_of(filter(input), counted) ==
                bytes_of(filter(resident).evaluate(context), context))
        << steps;
    const std::int64_t once = GetParam() == "cpu" ? 0 : input.byte_count();
    EXPECT_EQ(counted.statistics().uploaded_bytes, once) << steps;
    EXPECT_EQ(counted.statistics().downloaded_bytes, once) << steps;
  }
}

}  // namespace
}  // namespace voxlane::test
