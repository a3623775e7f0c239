// Sato's measure says where vessels run, and their height over the background where their walls
// are. Each threshold is the larger of a multiple of the noise and a share of the vessels' own
// contrast.

#include "algorithms/vessels/outline.hpp"

#include <cmath>

#include "algorithms/vessels/levels.hpp"
#include "core/box.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/morphology.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {
namespace {

constexpr double scale_step = 1.6;

/// The standard deviation of the noise in the Laplacian at `sigma`, times sigma².
double noise_in_curvature(const Angiogram& angiogram, double sigma, const Context& context) {
  const Image size =
      (magnitude(laplacian(smoothed(angiogram.bright, sigma))) * (sigma * sigma)).evaluate(context);
  const double typical = 1.4826 * quantile(size, angiogram.noisy, 0.5, context);
  // In a dense network most voxels are near a vessel, and only the gaps tell. In noise alone this
  // one is the larger.
  const double in_the_gaps =
      2.5 * quantile(smoothed(size, 1.25 * sigma), angiogram.noisy, 0.05, context);
  return std::min(typical, in_the_gaps);
}

struct Response {
  Image vesselness;
  /// The finest scale, and the noise there.
  double sigma, noise;
  /// A vessel stays over `weak`, and somewhere reaches `strong`.
  double weak, strong;
  /// Whether the vessels stand well clear of the noise.
  bool is_clear;
};

Response respond(const Angiogram& angiogram, double first, double last, const Context& context) {
  VesselnessOptions options{.sigmas = {first}, .method = VesselnessMethod::sato};
  const double steps = std::ceil(std::log(last / first) / std::log(scale_step));
  for (int i = 1; i <= steps; ++i)
    options.sigmas.push_back(first * std::pow(last / first, i / steps));
  const Image measure =
      mask(vesselness(clamp(angiogram.bright, {angiogram.ceiling, angiogram.brightest}), options),
           {angiogram.region})
          .evaluate(context);

  // In these units white noise answers over 0.8 in one voxel of 100, and over 2 in one of a
  // million.
  const double noise =
      (measure.geometry().dimension() == 2 ? 2 : 1) * noise_in_curvature(angiogram, first, context);
  const double least = std::max(3 * noise, summarize(measure, context).max / 50);
  const double contrast = quantile(measure, measure > least, 0.9, context);
  if (std::isnan(contrast)) return {measure, first, noise, HUGE_VAL, HUGE_VAL, false};
  const double weak = std::max(0.7 * noise, contrast / 10);
  const double strong = std::max(least, contrast / 4);
  return {measure, first, noise, weak, strong, contrast > 4 * noise};
}

/// Gives up the finest scales while noise hides all that they show.
Response clearest_response(const Angiogram& angiogram, const Context& context) {
  const double per_radius = angiogram.bright.geometry().dimension() == 2 ? 1 : std::sqrt(0.5);
  const double finest = std::max(per_radius * angiogram.min_radius, 0.8 * angiogram.grain);
  const double last = std::max(per_radius * angiogram.max_radius, finest);
  Response response = respond(angiogram, finest, last, context);
  for (double first = finest * scale_step; !response.is_clear && first <= last;
       first *= scale_step) {
    const Response coarser = respond(angiogram, first, last, context);
    if (coarser.is_clear || std::isinf(response.strong)) response = coarser;
  }
  return response;
}

struct Smoothing {
  double sigma, noise;
};

/// The least that takes white noise down to a 25th of `contrast`, from half a grain to two.
Smoothing smoothing_for(const Angiogram& angiogram, const Response& response, double contrast) {
  const int dimension = angiogram.bright.geometry().dimension();
  // Of the smoothed scan itself.
  const double noise = response.noise / (dimension == 2 ? 2.6 : 1.7);
  const double enough =
      response.sigma * std::pow(25 * noise / std::max(contrast, noise), 2.0 / dimension);
  const double sigma = noise > 0 ? std::clamp(enough, angiogram.grain / 2, 2 * angiogram.grain)
                                 : angiogram.grain / 2;
  return {sigma, noise * std::pow(response.sigma / sigma, dimension / 2.0)};
}

/// Without specks, and without the holes that would keep its centrelines from being curves.
Image tidied(const Image& vessels, const Angiogram& angiogram) {
  const int dimension = vessels.geometry().dimension();
  const Image kept = remove_small(vessels, {.min_size = 10,
                                            .min_volume = 10 * std::pow(angiogram.grain, dimension),
                                            .connectivity = Connectivity::full});
  if (dimension == 3) return fill_holes(kept);
  // In a plane, crossing vessels enclose ground. A hole that is not wider than a vessel is its
  // glint.
  return remove_small(kept == 0, {.min_volume = std::pow(angiogram.max_radius / 2, 2)}) == 0;
}

}  // namespace

Outline outline_vessels(const Angiogram& angiogram, const Context& context) {
  const Image scan = clamp(angiogram.bright, {.lower = angiogram.floor});
  const Geometry& grid = scan.geometry();
  const double grain = angiogram.grain;
  const Response response = clearest_response(angiogram, context);
  const Image& measure = response.vesselness;
  if (std::isinf(response.strong)) {
    const Image nothing = (measure < 0).evaluate(context);
    return {measure, nothing, measure, (nothing - 1).evaluate(context)};
  }
  const auto with_pool = [&](const Image& part) {
    return (angiogram.pool ? part + angiogram.pool->mask > 0 : part).evaluate(context);
  };
  const Image tubular =
      with_pool(hysteresis(measure, {response.weak, response.strong, Connectivity::full}));
  const Image certain = with_pool(measure >= response.strong);

  const Image background =
      mean_of_those(scan, dilate(certain, box_of(grain, grid)) == 0, angiogram.max_radius)
          .evaluate(context);
  const double contrast = quantile(smoothed(scan, grain / 2) - background, certain, 0.75, context);
  const auto [sigma, noise] = smoothing_for(angiogram, response, contrast);
  const Image height =
      mask(smoothed(scan, sigma) - background, {angiogram.region}).evaluate(context);

  // The wall lies at half of the vessel's height. Smoothing lowers that of a thin vessel, whose
  // voxels are all partly filled, and so keeps it whole.
  const Image peak =
      dilate(smoothed(clamp(scan, {.upper = angiogram.brightest}), std::hypot(sigma, 1.5 * grain)) -
                 background,
             box_of(3 * grain, grid));
  const double of_tissue = std::isinf(angiogram.floor) ? 0 : angiogram.ceiling - angiogram.floor;
  const double lowest_wall = std::max({2 * noise, contrast / 8, response.weak, of_tissue});
  const Image excess = (height / clamp(peak / 2, {.lower = lowest_wall}) - 1).evaluate(context);

  const Image within = mask(excess > 0, {tubular});
  const Image& seeds = angiogram.pool ? angiogram.pool->mask : certain;
  const Image found = hysteresis(mask(seeds + 1, {within}), {1, 2, Connectivity::full});
  const Image vessels = mask(tidied(found, angiogram), {angiogram.region}).evaluate(context);
  // No vertex of the surface may come so near a voxel that rounding joins it with another.
  const Image level = clamp(magnitude(excess), {0.05, 1}) * (2 * vessels - 1);
  return {measure, vessels, height, level.evaluate(context)};
}

}  // namespace voxlane
