// VkFFT compiles kernels for each size of block, so the FFT's cases share a few sizes.

#include <gmock/gmock.h>

#include <numeric>

#include "graph/node.hpp"
#include "ops/convolve/block_grid.hpp"
#include "support/on_every_device.hpp"
#include "support/reference.hpp"
#include "support/streams.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;

Volume sum_of_taps(const Volume& volume, const Volume& kernel, std::string_view border) {
  const Index& size = kernel.geometry.size;
  Volume result{volume.geometry, filtered_type(volume.type), volume.components};
  result.each([&](const Index& voxel, int component) {
    double& sum = result.at(voxel, component);
    const double* weight = kernel.values.data();
    for (int64_t z = 0; z < size[2]; ++z) {
      for (int64_t y = 0; y < size[1]; ++y) {
        for (int64_t x = 0; x < size[0]; ++x) {
          const Index from{voxel[0] + size[0] / 2 - x, voxel[1] + size[1] / 2 - y,
                           voxel[2] + size[2] / 2 - z};
          sum += *weight++ * sample(volume, from, component, border);
        }
      }
    }
  });
  return result;
}

Image convolved(const Image& image, const Volume& kernel, const std::string& settings) {
  return parse_steps(split_steps("convolve kernel=k " + settings),
                     [&](const std::string& /*name*/) { return kernel.image(); })(image);
}

Work convolving(const Volume& kernel, const std::string& settings) {
  return [=](const Image& image, const Context&) { return convolved(image, kernel, settings); };
}

Volume random_kernel(const Index& size, PixelType type = PixelType::float32) {
  return noise({size}, type, 1, 7);
}

Case convolution_case(std::string name, const Volume& input, const Volume& kernel,
                      std::string_view method, std::string_view border = "nearest") {
  return {std::move(name), input,
          convolving(kernel, fmt::format("method={} border={}", method, border)),
          [=](const Volume& volume) { return sum_of_taps(volume, kernel, border); }};
}

/// With a formula before it, and after it one that reads another image.
Case fused_convolution_case(std::string name, const Volume& input, const Volume& kernel,
                            const std::string& method) {
  const Volume other = noise(input.geometry, PixelType::int8);
  return {
      std::move(name), input,
      [=](const Image& image, const Context&) {
        const Image result =
            convolved(image * 0.25 + 3, kernel, "border=constant method=" + method);
        return result * 2 - other.image();
      },
      [=](const Volume& volume) {
        const auto before = [](double value) { return value * 0.25 + 3; };
        Volume result = sum_of_taps(volume.map(PixelType::float32, before), kernel, "constant");
        result.each([&](const Index& at, int) { result.at(at) += result.at(at) - other.at(at); });
        return result;
      }};
}

Volume impulse_to_convolve() {
  Volume impulse{{.size = {9, 7, 5}}};
  impulse.at({0, 0, 0}) = 1;
  return impulse;
}

const Cases direct_convolutions("convolve_direct", [](CaseList& list) {
  using enum PixelType;
  const auto add = [&](std::string name, const Volume& input, const Volume& kernel,
                       std::string_view border = "nearest") {
    list.push_back(convolution_case(std::move(name), input, kernel, "direct", border));
  };
  // The answers of SciPy and of ITK.
  list.push_back(written_out("centres_an_even_kernel", row_of(float32, {0, 0, 0, 1, 0, 0}),
                             convolving(row_of(float32, {1, 2, 3, 4}), ""),
                             row_of(float32, {0, 1, 2, 3, 4, 0})));
  list.push_back(written_out(
      "spreads_nan_under_the_kernel_alone", row_of(float32, {0, 0, 0, nan, 0, 0}),
      convolving(row_of(float32, {1, 2, 3, 4}), ""), row_of(float32, {0, nan, nan, nan, nan, 0})));
  const Volume scan = noise(oblique({67, 35, 9}));
  const Volume lopsided = random_kernel({4, 3, 2});
  for (const std::string_view border : all_borders)
    add(std::string(border), scan, lopsided, border);
  add("corner_impulse", impulse_to_convolve(), lopsided, "constant");
  add("small", noise({{3, 2, 2}}), random_kernel({2, 3, 2}));
  add("one_voxel", noise({{1, 1, 1}}), random_kernel({4, 1, 1}));
  add("long_rows", noise({{70000, 2, 2}}), lopsided);
  add("vectors_in_2d", noise(oblique({67, 71, 1}), uint8, 3), random_kernel({5, 6, 1}, int8));
  add("float64", noise(scan.geometry, float64), random_kernel({3, 2, 7}, float64));
  add("deep", noise({{35, 9, 13}}), random_kernel({9, 9, 9}));
  add("five_a_side", scan, random_kernel({5, 5, 5}));
  add("small_with_many_taps", noise({{9, 7, 2}}), random_kernel({18, 3, 2}), "reflect");
  add("many_taps", noise({{35, 67, 3}}), random_kernel({35, 34, 2}), "reflect");
  add("many_taps_in_float64", noise({{35, 37, 1}}, float64), random_kernel({2, 259, 1}));
  list.push_back(fused_convolution_case("fused", scan, lopsided, "direct"));
  list.push_back(
      fused_convolution_case("fused_with_many_taps", scan, random_kernel({1, 1, 12}), "direct"));
});

const Cases spectral_convolutions("convolve_fft", [](CaseList& list) {
  using enum PixelType;
  const auto add = [&](std::string name, const Volume& input, const Volume& kernel,
                       std::string_view border = "nearest") {
    list.push_back(convolution_case(std::move(name), input, kernel, "fft", border));
  };
  const Volume scan = noise(oblique({51, 25, 9}));
  const Volume lopsided = random_kernel({4, 3, 4});
  for (const std::string_view border : all_borders)
    add(std::string(border), scan, lopsided, border);
  list.push_back(fused_convolution_case("fused", scan, lopsided, "fft"));
  add("vectors", noise(scan.geometry, float32, 2), lopsided);
  add("small_corner_impulse", impulse_to_convolve(), random_kernel({8, 5, 4}), "constant");
  add("wider_than_the_image", noise({{3, 4, 2}}), random_kernel({13, 12, 7}), "mirror");
  add("long_rows", noise({{70000, 2, 2}}), random_kernel({4, 3, 7}));
  add("float64_in_2d", noise(oblique({9, 19, 1}), float64), random_kernel({5, 6, 1}), "wrap");
  add("one_voxel", noise({{1, 1, 1}}, float64), random_kernel({1, 1, 1}), "wrap");
});

VOXLANE_DEVICE_SUITE(Convolve);

// Not among the cases, since a device that only collects kernels gives back a kernel of zeros.
TEST_P(Convolve, NormalizesTheKernel) {
  const Volume scan = noise(oblique({67, 35, 9}));
  const Volume kernel = random_kernel({4, 3, 2}, PixelType::uint16);
  const double sum = std::accumulate(kernel.values.begin(), kernel.values.end(), 0.0);
  const Volume unit = kernel.map(PixelType::float64, [&](double weight) { return weight / sum; });
  const Image result = convolved(streamed(scan.image(), false), kernel, "normalize=true");
  const Volume whole = Volume::of(result, context);
  expect_same(whole, sum_of_taps(scan, unit, "nearest"), rounding(scan.type));
  const Context tiled({.device = GetParam(), .memory = result.byte_count()});
  expect_same(Volume::of(result, tiled), whole, exact);
  EXPECT_GT(tiled.statistics().tiles, 1);
}

TEST_P(Convolve, RefusesToNormalizeAKernelWithNoSum) {
  const auto refusal = [&](const std::vector<double>& weights) {
    const Volume kernel = row_of(PixelType::float32, weights);
    return error_from([&] {
      convolved(impulse_to_convolve().image(), kernel, "normalize=true").evaluate(context);
    });
  };
  EXPECT_THAT(refusal({1, -2, 1}), HasSubstr("sums to 0; use normalize=false"));
  EXPECT_THAT(refusal({0, 0}), HasSubstr("sums to 0"));
  EXPECT_THAT(refusal({0.1, 0.2, -0.3}), HasSubstr("sums to 0 but for rounding"));
  EXPECT_THAT(refusal({1, inf}), HasSubstr("sums to inf"));
  EXPECT_THAT(refusal({1, nan}), HasSubstr("nan"));
}

TEST(ConvolveArguments, AreNamedWhenBad) {
  const Volume flat{{.size = {4, 4, 1}}};
  const auto refusal = [&](const Volume& kernel, const std::string& settings) {
    return error_from([&] { convolved(flat.image(), kernel, settings); });
  };
  EXPECT_THAT(error_from(flat, "convolve"), HasSubstr("give kernel=FILE"));
  EXPECT_THAT(refusal(random_kernel({3, 3, 3}), ""), HasSubstr("takes a 2D kernel"));
  EXPECT_THAT(refusal(noise({{3, 3, 1}}, PixelType::uint8, 3), ""),
              HasSubstr("the kernel has 3 components"));
  EXPECT_THAT(refusal(flat, "method=fast"), HasSubstr("auto|direct|fft"));
}

TEST(ConvolveMethods, AreChosenByTheWork) {
  const auto takes_fft = [](const Index& image, const Index& kernel) {
    // Lazy, so that no voxel exists.
    const Image input =
        pad(noise({{1, 1, 1}}).image(), {.after = Index{image[0] - 1, image[1] - 1, image[2] - 1}});
    return Node::of(convolved(input, random_kernel(kernel), "")).inputs[1]->op != nullptr;
  };
  EXPECT_FALSE(takes_fft({512, 512, 512}, {7, 7, 7}));
  EXPECT_TRUE(takes_fft({512, 512, 512}, {11, 11, 11}));
  EXPECT_FALSE(takes_fft({4096, 4096, 1}, {15, 15, 1}));
  EXPECT_TRUE(takes_fft({4096, 4096, 1}, {31, 31, 1}));
  EXPECT_FALSE(takes_fft({16, 16, 16}, {15, 15, 15}));
}

TEST(ConvolveBlocks, StaySmallUnlessTheKernelIsLarge) {
  EXPECT_LE(BlockGrid::best_for({4000, 4000, 4000}, {{31, 31, 31}}).block_values(), 1 << 21);
  EXPECT_LE(BlockGrid::best_for({4000, 4000, 4000}, {{101, 101, 101}}).block_values(), 1 << 24);
}

// Many cells along every axis, paired along z.
TEST_P(Convolve, JoinsBlocksWithoutSeams) {
  const Image scan = noise({{150, 131, 140}}).image();
  const Volume kernel = random_kernel({3, 4, 3});
  const Context cpu({.device = "cpu"});
  expect_same(Volume::of(convolved(scan, kernel, "method=fft"), context),
              Volume::of(convolved(scan, kernel, "method=direct"), cpu), rounding(scan.type()));
}

}  // namespace
}  // namespace voxlane::test
