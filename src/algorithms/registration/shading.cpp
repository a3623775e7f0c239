#include "algorithms/registration/shading.hpp"

#include "algorithms/registration/frame.hpp"
#include "ops/compose.hpp"
#include "ops/matching/information.hpp"
#include "ops/matching/pairs.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/resample.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {
namespace {

constexpr double shading_samples = 60'000;
constexpr int shading_bins = 32;
constexpr int shading_steps = 4;

/// Of the scans' width. A rougher gain starts to stand in for displacements.
constexpr double shading_sigma = 0.2;

double depth_of(const Window& window) {
  return window.lower / (window.upper - window.lower);
}

}  // namespace

std::optional<Shading> Shading::of(const ScanPair& pair) {
  if (pair.metric == Metric::local_correlation || pair.metric == Metric::mean_squares) return {};
  if (!pair.fixed.can_have_gain() && !pair.moving.can_have_gain()) return {};
  return Shading(pair, pair.fixed.can_have_gain());
}

Shading::Shading(const ScanPair& pair, bool is_of_fixed)
    : is_of_fixed_(is_of_fixed),
      depth_(depth_of((is_of_fixed ? pair.fixed : pair.moving).window)),
      sigma_(pair.lengths.width * shading_sigma),
      lattice_(pair.level(0, shading_samples).sampler.lattice(-1)) {}

Image Shading::scaled(const Image& values, const Image& gain) const {
  return clamp((values + depth_) * gain - depth_, {0, 1});
}

void Shading::refine(const Image& pairs, const Context& context) {
  const Image plain = component(pairs, {is_of_fixed_ ? pair_fixed : pair_moving});
  const Image other = component(pairs, {is_of_fixed_ ? pair_moving : pair_fixed});
  const GaussianOptions nearby{sigma_, 0, Border::constant};
  for (int step = 0; step < shading_steps; ++step) {
    const Image own = gain_ ? scaled(plain, *gain_) : plain;
    const Image both = compose("shading", {other, own});
    const Image slopes = information_slopes(both, information_table(both, 1, shading_bins, false));
    const Image pull = mask(slopes * (own + depth_), {own < 1}).evaluate(context);
    // Fisher's scoring, held back where there is little to go by.
    const double least = 0.05 * summarize(pull * pull, context).mean + 1e-3;
    const Image change = gaussian(pull, nearby) / (gaussian(pull * pull, nearby) + least);
    const Image more = 1 + clamp(change, {-0.2, 0.2});
    gain_ = (gain_ ? *gain_ * more : more).evaluate(context);
  }
}

Level Shading::applied_to(Level level, const Affine& pose, const Context& context) const {
  if (!gain_) return level;
  Image& values = is_of_fixed_ ? level.fixed : level.moving;
  const Affine map = is_of_fixed_ ? Affine{} : undone(pose);
  // Displacements lead a little beyond the lattice.
  const std::array<int64_t, 3> rim{8, 8, lattice_.dimension() == 3 ? 8 : 0};
  const Image gain =
      resample(pad(*gain_, {rim, rim}),
               {.like = values.geometry(), .transform = as_transform(map), .value = 1});
  values = scaled(values, gain).evaluate(context);
  return level;
}

}  // namespace voxlane
