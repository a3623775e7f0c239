#include <gmock/gmock.h>

#include "support/guarded.hpp"
#include "support/on_every_device.hpp"
#include "support/streams.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

using enum PixelType;

Context unfused(const std::string& device) {
  return Runner::as_context(
      std::make_shared<GuardedRunner>(ContextOptions{.device = device}, false));
}

/// `steps` with a formula before it, and after it one that reads another image.
Case between_formulas(std::string name, const Volume& input, const std::string& steps) {
  const auto work = [=](const Image& image, const Context& /*context*/) {
    const Image result = parse_steps(split_steps(steps))(image * 0.25 + 3);
    return result * 2 - noise(result.geometry(), int8, result.components()).image();
  };
  return {std::move(name), input, work, [=](const Volume& volume) {
            return Volume::of(work(volume.image(), unfused("cpu")), unfused("cpu"));
          }};
}

// A case for each kernel with hooks. Its steps are tested apart against independent references, and
// the harness holds the fused run to the bits of the unfused one.
const Cases fusion_cases("fused", [](CaseList& list) {
  const Volume scan = noise(oblique({67, 35, 19}), int16);
  list.push_back(between_formulas("short_taps", scan, "gaussian sigma=0.5 border=constant"));
  list.push_back(between_formulas("long_taps", scan, "mean radius=13,0,0"));
  list.push_back(between_formulas("small_gradient", noise(oblique({9, 7, 5}), int16), "gradient"));
  list.push_back(between_formulas("recursive", scan, "recursive_gaussian sigma=1,0,2"));
  list.push_back(
      between_formulas("gather", noise(scan.geometry, int16, 2), "pad before=2 value=7"));
  list.push_back(between_formulas("projection", scan, "max_projection axis=y"));
  list.push_back(between_formulas("reductions", scan, "otsu"));
  const Volume little = noise(oblique({35, 19, 9}), int16);
  for (const auto& [name, steps] : std::map<std::string, std::string>{
           {"median", "median border=constant"},
           {"extra_wide_median", "median radius=6,6,5"},
           {"extra_marching", "dilate"},
           {"extra_rows_and_columns", "erode shape=box radius=7,6,0"},
           {"bits", "greater value=9 dilate radius=2"},
           {"extra_bias", "bias_field iterations=2"},
           {"extra_bilateral", "bilateral sigma=0.5 range_sigma=4000"},
           {"extra_diffusion", "gradient_anisotropic_diffusion"},
           {"extra_tridiagonal", "diffuse iterations=1 diffusivity=linear"},
           {"extra_labels", "greater value=4000 components relabel"},
           {"extra_distance", "greater value=8000 distance"},
           {"extra_objectness", "hessian objectness gamma=500"},
           {"extra_vesselness",
            "vesselness sigmas=1,2 method=sato alpha=9 beta=99 with_scale=true"},
           {"extra_truncating", "convolve_separable y=0.3,0.4,0.3 truncate_to=int16"},
           {"extra_speckle", "speckle_contrast window=3 frames=2"},
           {"extra_resample", "resample spacing=1.3"}}) {
    list.push_back(between_formulas(name, little, steps));
  }
  list.push_back(
      between_formulas("extra_jacobian", noise(little.geometry, int16, 3), "jacobian_determinant"));
  list.push_back(written_out(
      "integers_have_no_negative_zero", row_of(float32, {-0.3, -0.0, 2}),
      [](const Image& image, const Context&) { return 1 / cast(image, {int8}); },
      row_of(float32, {inf, inf, 0.5})));
});

VOXLANE_DEVICE_SUITE(Fusion);

TEST_P(Fusion, SmoothsBytesToBytesInOnePassWithNoFloatVolume) {
  const Image bytes = noise({{67, 35, 19}}, uint8).image();
  const Image smooth = cast(gaussian(bytes, {.sigma = 0.5}), {uint8});
  EXPECT_EQ(bytes_of(smooth, context), bytes_of(smooth, unfused(GetParam())));
  EXPECT_EQ(context.statistics().kernel_launches, 1);
  EXPECT_LE(context.statistics().peak_bytes, 2 * bytes.byte_count());
}

/// The plan is the same on every device.
std::int64_t passes_of(const std::vector<Image>& images) {
  const Context context({.device = "cpu"});
  const std::vector<Image> results = evaluate(images, context);
  const std::int64_t passes = context.statistics().kernel_launches;
  for (std::size_t i = 0; i < images.size(); ++i) {
    EXPECT_EQ(bytes_of(results[i], context), bytes_of(images[i], unfused("cpu")));
  }
  return passes;
}

TEST(FusedPasses, AreOneForEachOperationThatIsNotPointwise) {
  const Image a = noise({{35, 19, 5}}, int16).image();
  const Image b = noise({{35, 19, 5}}).image();
  const Image twice = a * 2;
  EXPECT_EQ(passes_of({cast(clamp((a + 1) * (b - 2), {.lower = 0}), {uint8})}), 1);
  EXPECT_EQ(passes_of({twice * twice + twice / b}), 1);
  EXPECT_EQ(passes_of({threshold(gaussian(cast(a, {float32}) / 3), {.lower = 1})}), 1);
  EXPECT_EQ(passes_of({a + 2 * (a - gaussian(a))}), 1);
  EXPECT_EQ(passes_of({gaussian(twice) - mean(twice)}), 2);
  EXPECT_EQ(passes_of({laplacian(cast(gaussian(a), {int16}) * b)}), 2);
  // The range takes two.
  EXPECT_EQ(passes_of({gaussian(rescale(twice))}), 3);
}

TEST(FusedPasses, KeepWhatIsAskedForOrReadMoreThanOnce) {
  const Image a = noise({{35, 19, 5}}).image();
  const Image smooth = gaussian(a);
  EXPECT_EQ(passes_of({smooth, smooth > 0}), 2);
  EXPECT_EQ(passes_of({mean(smooth) + smooth}), 2);
  EXPECT_EQ(passes_of({gaussian(a * smooth.evaluate(unfused("cpu")))}), 2);
  // A scalar result cannot carry a vector's formula.
  EXPECT_EQ(passes_of({smooth * noise(a.geometry(), uint8, 3).image()}), 1 + 3);
}

TEST(FusedPasses, SplitAChainThatIsTooLongForOneKernel) {
  Image sum = noise({{35, 19, 5}}).image();
  for (unsigned seed = 2; seed < 32; ++seed) {
    sum = sum * 0.5 + noise(sum.geometry(), int16, 1, seed).image();
  }
  EXPECT_THAT(passes_of({sum}), testing::AllOf(testing::Gt(1), testing::Lt(10)));
}

TEST(FusedPasses, LeaveAFilterRoomForItsArguments) {
  const Image a = noise({{35, 19, 5}}).image();
  const auto long_chain = [](Image image) {
    for (int i = 1; i <= 38; ++i) image = image + i;
    return image;
  };
  EXPECT_EQ(passes_of({long_chain(gaussian(a))}), 1);
  EXPECT_EQ(passes_of({gaussian(long_chain(a))}), 1);
  EXPECT_EQ(passes_of({long_chain(gaussian(long_chain(a)))}), 2);
}

}  // namespace
}  // namespace voxlane::test
