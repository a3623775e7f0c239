#include "algorithms/vessels/ground.hpp"

#include <cmath>

#include "algorithms/vessels/levels.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {

namespace {

/// Air, padding and the black around a photograph make a narrow peak at the bottom of the
/// histogram, which neither noise nor a slope does. Gives a value just over that peak.
std::optional<double> top_of_the_lowest_peak(const Image& smooth, const Image& where,
                                             const Context& context) {
  const double low = quantile(smooth, where, 0.01, context);
  const double span = quantile(smooth, where, 0.9, context) - low;
  if (!(span > 0)) return {};
  const auto share_up_to = [&](double part) {
    return share_in(mask(smooth <= low + part * span, {where}), context);
  };
  const double in_the_peak = share_up_to(0.15);
  if (in_the_peak < 3 * (share_up_to(0.35) - share_up_to(0.2))) return {};
  return low + span / 4;
}

/// Whether some of `part` is further from the rest than any vessel's middle.
bool is_wide(const Image& part, const Angiogram& angiogram, const Context& context) {
  return summarize(distance(part == 0), context).max > 1.5 * angiogram.max_radius;
}

}  // namespace

Image filled_beyond(const Image& grey, const Image& valid, const Angiogram& angiogram,
                    const Context& context) {
  if (share_in(valid, context) == 1) return grey;
  Image filled = mask(grey, {valid, summarize(mask(grey, {valid, NAN}), context).mean});
  for (const double sigma :
       {angiogram.max_radius, angiogram.max_radius / 3, 1.5 * angiogram.grain}) {
    filled = (mask(grey, {valid}) + mask(mean_of_those(filled, valid, sigma), {valid == 0}))
                 .evaluate(context);
  }
  return filled;
}

Image field_of_view(const Angiogram& angiogram, const Context& context) {
  const Image grey = smoothed(angiogram.bright, angiogram.grain).evaluate(context);
  const Image everywhere = grey == grey;
  const std::optional<double> edge = top_of_the_lowest_peak(grey, everywhere, context);
  if (!edge) return everywhere;
  const Image black = grey < *edge;
  const Image wide = erode(black, box_of(angiogram.max_radius, grey.geometry()));
  const Image surround = hysteresis(black + wide, {1, 2});
  const Image seen =
      (dilate(surround, box_of(4 * angiogram.grain, grey.geometry())) == 0).evaluate(context);
  // Otherwise the black is the ground of bright vessels.
  const bool is_lit = share_in(mask(black, {seen}), context) < 0.1 * share_in(seen, context);
  return is_lit && is_wide(seen, angiogram, context) ? seen : everywhere;
}

std::optional<Tissue> find_tissue(const Angiogram& angiogram, const Context& context) {
  const Image smooth = smoothed(angiogram.bright, angiogram.grain).evaluate(context);
  const double brightest = summarize(smooth, context).max;
  std::optional<Tissue> tissue;
  // Padding may lie below air in turn.
  for (Image rest = smooth == smooth;;) {
    const std::optional<double> edge = top_of_the_lowest_peak(smooth, rest, context);
    if (!edge) return tissue;
    const Image body = mask(smooth > *edge, {rest}).evaluate(context);
    if (!is_wide(body, angiogram, context)) return tissue;
    // A mask that is not just the vessels says which tissue counts.
    const Image masked = mask(body, {angiogram.region}).evaluate(context);
    const Image& sample = share_in(masked, context) > 0.1 * share_in(body, context) ? masked : body;
    const double level = quantile(smooth, sample, 0.5, context);
    // If nothing is much brighter, it is blood.
    if (brightest - level < (level - *edge) / 3) return tissue;
    tissue = {body, level, level + 3 * (quantile(smooth, sample, 0.75, context) - level)};
    rest = body;
  }
}

Image without_blanks(const Image& grey, const Image& region, const Context& context) {
  const Image flat = (laplacian(grey) == 0).evaluate(context);
  const Image blank = dilate(erode(flat, {4, Shape::box}), {7, Shape::box});
  const Image rest = mask(blank == 0, {region}).evaluate(context);
  const double share = share_in(rest, context);
  const bool has_noise = share_in(mask(flat, {rest}), context) < 0.1 * share;
  return has_noise && share > 0.1 * share_in(region, context) ? rest : region;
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
