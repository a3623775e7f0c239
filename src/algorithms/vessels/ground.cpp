#include "algorithms/vessels/ground.hpp"

#include <cmath>

#include "algorithms/vessels/levels.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {

Image filled_beyond(const Image& grey, const Image& valid, double grain, const Context& context) {
  if (share_in(valid, context) == 1) return grey;
  const Image flat = mask(grey, {valid, summarize(mask(grey, {valid, NAN}), context).mean});
  const Image around = mean_of_those(flat, valid, 4 * grain);
  return (mask(grey, {valid}) + mask(around, {valid == 0})).evaluate(context);
}

Image field_of_view(const Angiogram& angiogram, const Context& context) {
  const Image& grey = angiogram.bright;
  const Summary values = summarize(grey, context);
  const Image black = grey < values.min + (values.mean - values.min) / 4;
  const Image wide = erode(black, box_of(angiogram.max_radius, grey.geometry()));
  const Image surround = hysteresis(black + wide, {1, 2});
  const Image seen =
      (dilate(surround, box_of(3 * angiogram.grain, grey.geometry())) == 0).evaluate(context);
  // With much more black than that, it is the ground of bright vessels.
  return share_in(seen, context) > 0.4 ? seen : grey == grey;
}

std::optional<Tissue> find_tissue(const Angiogram& angiogram, const Context& context) {
  const Image smooth = smoothed(angiogram.bright, angiogram.grain).evaluate(context);
  const auto share_of = [&](const Image& part) { return share_in(part, context); };
  std::optional<Tissue> tissue;
  // Padding may lie below air in turn.
  for (Image rest = smooth == smooth;;) {
    const double low = quantile(smooth, rest, 0.02, context);
    const double gap = quantile(smooth, rest, 0.9, context) - low;
    if (!(gap > 0)) return tissue;
    const Image upper = mask(smooth > low + gap / 2, {rest}).evaluate(context);
    // Few voxels lie on a step, where half would lie on the middle of a slope.
    const double on_the_step =
        share_of(mask(threshold(smooth, {low + 0.3 * gap, low + 0.5 * gap}), {rest}));
    const double above = share_of(upper);
    const bool is_step = on_the_step < 0.25 * std::min(above, share_of(rest) - above);
    if (!is_step || summarize(distance(upper == 0), context).max <= 1.5 * angiogram.max_radius)
      return tissue;
    const double level = quantile(smooth, upper, 0.5, context);
    tissue = {upper, level, level + 3 * (quantile(smooth, upper, 0.75, context) - level)};
    rest = upper;
  }
}

Image without_blanks(const Image& grey, const Image& region, const Context& context) {
  const Image blank = erode(laplacian(grey) == 0, {1, Shape::box});
  const Image rest = mask(dilate(blank, {4, Shape::box}) == 0, {region}).evaluate(context);
  return share_in(rest, context) > 0.1 * share_in(region, context) ? rest : region;
}

bool has_dark_vessels(const Angiogram& angiogram, const Context& context) {
  const Image& grey = angiogram.bright;
  if (grey.geometry().dimension() == 3) {
    // A head is full of dark ridges, but few of them are tubes.
    const auto strongest = [&](bool dark) {
      const double radius = std::sqrt(angiogram.min_radius * angiogram.max_radius);
      const Image measure = vesselness(
          grey, {.sigmas = {radius / 2, radius}, .method = VesselnessMethod::sato, .dark = dark});
      return summarize(mask(measure, {angiogram.region}), context).max;
    };
    return strongest(true) > 1.5 * strongest(false);
  }
  // An edge stands out from its surroundings as much one way as the other. A ridge stands out
  // further than its flanks fall back.
  const Image detail =
      (smoothed(grey, angiogram.grain) - smoothed(grey, angiogram.max_radius)).evaluate(context);
  const Summary values = summarize(detail, context);
  if (!(values.variance > 0)) return false;
  // A few very bright voxels must not decide.
  const Image bounded = clamp((detail - values.mean) / std::sqrt(values.variance), {-8, 8});
  return summarize(bounded * bounded * bounded, context).mean < 0;
}

}  // namespace voxlane
