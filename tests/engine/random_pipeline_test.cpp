// Any pipeline, of any shape and under any budget, gives the bits of its whole and unfused run, or
// names a budget that does.

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <random>

#include "support/guarded.hpp"
#include "support/on_every_device.hpp"
#include "support/streams.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

VOXLANE_DEVICE_SUITE(RandomPipelines);

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int below(std::int64_t limit) { return static_cast<int>(engine_() % limit); }

  template <class List>
  auto one_of(const List& list) {
    return list[below(std::ssize(list))];
  }

 private:
  std::mt19937 engine_;
};

std::string random_step(Dice& dice, const Image& image) {
  const Index& size = image.geometry().size;
  const char* border = dice.one_of(std::array{"nearest", "reflect", "mirror", "wrap", "constant"});
  const char* axis = dice.one_of(std::array{"x", "y", "z"});
  const std::array<int, 3> start{dice.below(size[0] / 2 + 1), dice.below(size[1] / 2 + 1),
                                 dice.below(size[2] / 2 + 1)};
  const std::array<int, 3> margin{dice.below(9), dice.below(3), dice.below(30)};
  const std::array<int, 3> reach{dice.below(10), dice.below(8), dice.below(4)};
  return dice.one_of(std::vector<std::string>{
      fmt::format("gaussian sigma=0.6 border={}", border),
      fmt::format("gaussian sigma=4,0.5,3.5 border={}", border),
      fmt::format("mean radius=0,2,1 border={}", border),
      fmt::format("gradient_magnitude border={}", border),
      fmt::format("component gradient border={}", border),
      fmt::format("crop start={}", fmt::join(start, ",")),
      fmt::format("pad before={0} after={0} border={1}", fmt::join(margin, ","), border),
      dice.below(3) == 0 ? fmt::format("max_projection axis={}", axis) : "laplacian",
      dice.below(3) == 0 ? fmt::format("slice axis={}", axis) : "clamp lower=-20",
      fmt::format("cast type={}", name_of(dice.one_of(all_types))), "recursive_gaussian sigma=2",
      "rescale upper=100", "otsu", "multiply value=-0.7",
      fmt::format("median radius=1,{},1 border={}", dice.below(3), border),
      fmt::format("{} shape={} radius={}",
                  dice.one_of(std::array{"dilate", "erode", "open", "close"}),
                  dice.one_of(std::array{"ball", "box"}), fmt::join(reach, ",")),
      fmt::format(
          "component greater value=30 {}",
          dice.one_of(std::array{"components", "components connectivity=full relabel",
                                 "keep_largest", "fill_holes", "distance", "signed_distance"})),
      fmt::format("component {} iterations=2",
                  dice.one_of(std::array{"diffuse", "curvature_anisotropic_diffusion"})),
      // A slice cannot be turned out of its plane.
      fmt::format("resample {} interpolation={}",
                  size[2] == 1 ? "spacing=0.8" : "matrix=0.9,0.3,0.2,-1,-0.3,1,0.1,2,0,-0.2,1.1,0",
                  dice.one_of(std::array{"nearest", "linear", "cubic"})),
      dice.one_of(std::array{"shrink", "reorient to=AIR", "bilateral sigma=0.4"}),
      dice.one_of(std::array{"component vesselness sigmas=0.7,1.5 with_scale=true",
                             "component vector_field_convolution cutoff=9",
                             "component rescale gvf iterations=5"})});
}

/// Each image is made from earlier ones, so that some are shared.
std::vector<Image> random_images(Dice& dice, std::string& story) {
  const Geometry grid{.size = {1 + dice.below(70), 1 + dice.below(50),
                               dice.below(5) == 0 ? 1 : 1 + dice.below(60)}};
  const PixelType type = dice.one_of(all_types);
  const Image input = noise(grid, type, dice.below(4) == 0 ? 2 : 1).image();
  const int source = dice.below(3);
  std::vector images{source == 0 ? input : streamed(input, source == 1)};
  story = fmt::format("{} {}, source {}", fmt::join(grid.size, "x"), name_of(type), source);
  for (int count = 1 + dice.below(7); count > 0; --count) {
    const Image from = dice.below(4) == 0 ? dice.one_of(images) : images.back();
    const std::string step = random_step(dice, from);
    Image next = parse_steps(split_steps(step))(from);
    const Image other = dice.one_of(images);
    const bool joins = dice.below(3) == 0 && other.geometry() == next.geometry() &&
                       (other.components() == 1 || other.components() == next.components());
    images.push_back(joins ? next - other : next);
    story += fmt::format("; {}{}", step, joins ? ", joined" : "");
  }
  return images;
}

/// Gives the bytes of the last image, and of `extra` if the two are evaluated together.
std::pair<Bytes, Bytes> deliver(int way, const Image& image, const Image& extra,
                                const Context& context) {
  if (way == 0) return {bytes_of(image, context), {}};
  if (way == 1) return {streamed_bytes_of(image, context), {}};
  const std::vector kept = evaluate({image, extra}, context);
  const Context cpu({.device = "cpu"});
  return {bytes_of(kept[0], cpu), bytes_of(kept[1], cpu)};
}

void check_pipeline(unsigned seed, const std::string& device) {
  Dice dice(seed);
  std::string story;
  const std::vector<Image> images = random_images(dice, story);
  const Image extra = dice.one_of(images);
  const int way = dice.below(3);
  const auto plain = std::make_shared<GuardedRunner>(ContextOptions{.device = device}, false);
  const auto expected = deliver(way, images.back(), extra, Runner::as_context(plain));

  std::int64_t budget =
      1 + (images[0].geometry().voxel_count() * (8 + dice.below(24)) >> dice.below(7));
  for (const bool may_refuse : {true, false}) {
    std::string plan;
    const auto runner = std::make_shared<GuardedRunner>(
        ContextOptions{.device = device, .memory = budget, .explain = [&](const std::string& text) {
                         plan = text;
                       }});
    try {
      EXPECT_TRUE(deliver(way, images.back(), extra, Runner::as_context(runner)) == expected)
          << "seed " << seed << ": " << story << '\n'
          << plan;
    } catch (const OutOfMemory& error) {
      ASSERT_TRUE(may_refuse) << "seed " << seed << ": " << story << '\n' << error.what();
      budget = bytes_named_in(error.what());
      continue;
    }
    runner->check_guards();
    EXPECT_EQ(runner->most_held(), runner->statistics().peak_bytes) << story << '\n' << plan;
    EXPECT_LE(runner->most_held(), budget);
    return;
  }
}

TEST_P(RandomPipelines, GiveTheSameBitsUnderAnyBudget) {
  // Each pipeline has kernels of its own, which OpenCL on a CPU takes seconds to compile.
  int seeds = context.device().is_gpu ? 60 : 2;
  if (GetParam() == "cpu") seeds = 150;
  if (const char* asked = std::getenv("VOXLANE_TEST_SEEDS")) seeds = std::stoi(asked);
  for (int seed = 1; seed <= seeds && !HasFailure(); ++seed) check_pipeline(seed, GetParam());
}

}  // namespace
}  // namespace voxlane::test
