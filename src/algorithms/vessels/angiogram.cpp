#include "algorithms/vessels/angiogram.hpp"

#include "algorithms/vessels/levels.hpp"
#include "core/linear.hpp"
#include "ops/arguments.hpp"
#include "ops/bits.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/morphology.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {
namespace {

/// That of a wide aorta, in mm.
constexpr double largest_radius_in_ct = 18;

/// Green shows blood best.
Image grey_of(const Image& scan) {
  const bool is_colour =
      scan.geometry().dimension() == 2 && (scan.components() == 3 || scan.components() == 4);
  if (!is_colour) check_scalar("vessels", scan);
  return cast(is_colour ? component(scan, {1}) : scan, {PixelType::float32});
}

double share_in(const Image& region, const Context& context) {
  return summarize(region, context).mean;
}

/// Fewer voxels than any vessel has must not set the scale for all.
Image without_outliers(const Image& grey, const Image& finite, const Context& context) {
  const double share = std::min(16 / static_cast<double>(grey.geometry().voxel_count()), 1e-3);
  return clamp(
      grey, {quantile(grey, finite, share, context), quantile(grey, finite, 1 - share, context)});
}

/// Carries the image on smoothly beyond `valid`, since a step would pass for a vessel.
Image filled_beyond(const Image& grey, const Image& valid, double grain, const Context& context) {
  if (share_in(valid, context) == 1) return grey;
  const Image flat = mask(grey, {valid, summarize(mask(grey, {valid, NAN}), context).mean});
  const Image around = mean_of_those(flat, valid, 4 * grain);
  return (mask(grey, {valid}) + mask(around, {valid == 0})).evaluate(context);
}

/// An edge stands out from its surroundings as much one way as the other. A ridge stands out
/// further than its flanks fall back.
bool has_dark_ridges(const Image& grey, const Image& region, const Angiogram& settings,
                     const Context& context) {
  const Image detail =
      mask(smoothed(grey, settings.grain) - smoothed(grey, settings.max_radius), {region, NAN})
          .evaluate(context);
  const Summary values = summarize(detail, context);
  if (!(values.variance > 0)) return false;
  // A few very bright voxels must not decide.
  const Image bounded = clamp((detail - values.mean) / std::sqrt(values.variance), {-8, 8});
  return summarize(bounded * bounded * bounded, context).mean < 0;
}

/// What a photograph shows: all but the black that is somewhere wider than any vessel, and its rim.
Image field_of_view(const Angiogram& settings, const Context& context) {
  const Image& grey = settings.scan;
  Image everywhere = grey == grey;
  if (grey.geometry().dimension() == 3) return everywhere;
  const Summary values = summarize(grey, context);
  const auto in_pixels = [&](double mm) {
    const Geometry& grid = grey.geometry();
    const auto pixels = [&](int axis) {
      return static_cast<int>(std::min<double>(std::ceil(mm / grid.spacing[axis]),
                                               static_cast<double>(grid.size[axis])));
    };
    return MorphologyOptions{{pixels(0), pixels(1)}, Shape::box};
  };
  const Image black = grey < values.min + (values.mean - values.min) / 4;
  const Image wide = erode(black, in_pixels(settings.max_radius));
  const Image surround = hysteresis(black + wide, {1, 2});
  Image seen = (dilate(surround, in_pixels(3 * settings.grain)) == 0).evaluate(context);
  // With much more black than that, it is the ground of bright vessels.
  return share_in(seen, context) > 0.4 ? seen : everywhere;
}

void choose_radii(Angiogram& settings, const VesselsOptions& options, bool in_ct) {
  const Geometry& grid = settings.bright.geometry();
  const int dimension = grid.dimension();
  settings.grain = std::ranges::min(std::span(grid.spacing).first(dimension));
  double largest = 12 * std::pow(voxel_volume(grid), 1.0 / dimension);
  if (dimension == 2) {
    // More pixels show the same eye.
    const double width = std::min(static_cast<double>(grid.size[0]) * grid.spacing[0],
                                  static_cast<double>(grid.size[1]) * grid.spacing[1]);
    settings.grain = std::max(settings.grain, width / 700);
    largest = std::max(largest, width / 100);
  }
  if (in_ct) largest = std::clamp(largest_radius_in_ct, 4 * settings.grain, 64 * settings.grain);
  settings.min_radius =
      options.min_radius.value_or(std::min(settings.grain, options.max_radius.value_or(HUGE_VAL)));
  settings.max_radius = options.max_radius.value_or(std::max(largest, 2 * settings.min_radius));
}

void check_options(const Image& scan, const VesselsOptions& options) {
  constexpr std::string_view name = "vessels";
  const Geometry& grid = scan.geometry();
  double longest = 0;
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    longest = std::max(longest, static_cast<double>(grid.size[axis]) * grid.spacing[axis]);
  }
  for (const auto& [key, radius] :
       {std::pair{"min_radius", options.min_radius}, {"max_radius", options.max_radius}}) {
    if (!radius) continue;
    check_positive(name, key, *radius);
    if (*radius > longest)
      fail("{}: {}={} mm is more than the image's {:g} mm", name, key, *radius, longest);
  }
  if (options.min_radius && options.max_radius && *options.min_radius > *options.max_radius) {
    fail("{}: min_radius={} is over max_radius={}", name, *options.min_radius, *options.max_radius);
  }
  if (!options.mask) return;
  check_scalar(name, *options.mask, "the mask");
  check_same_grid(name, scan, *options.mask);
}

}  // namespace

Angiogram prepare_angiogram(const Image& scan, const VesselsOptions& options,
                            const Context& context) {
  check_options(scan, options);
  const Image grey = grey_of(scan).evaluate(context);
  const Image finite = (grey * 0 == 0).evaluate(context);
  if (share_in(finite, context) == 0) fail("vessels: the image has no finite value");
  Angiogram angiogram{.scan = grey, .bright = grey, .region = finite};
  if (options.mask) {
    angiogram.region = mask(finite, {*options.mask}).evaluate(context);
    if (share_in(angiogram.region, context) == 0) fail("vessels: the mask is empty");
  }
  const bool in_ct = options.polarity != Polarity::dark && is_ct(grey, context);
  choose_radii(angiogram, options, in_ct);
  angiogram.scan =
      filled_beyond(without_outliers(grey, finite, context), finite, angiogram.grain, context);
  angiogram.bright = angiogram.scan;

  if (in_ct) {
    const std::optional<BloodPool> pool = find_blood_pool(angiogram.scan, context);
    angiogram.bright = clamp(angiogram.scan, contrast_window(pool));
    if (!options.mask) angiogram.pool = pool;
  } else if (options.polarity != Polarity::bright) {
    const Image seen = field_of_view(angiogram, context);
    const Image filled = filled_beyond(angiogram.scan, seen, angiogram.grain, context);
    const Image region = mask(angiogram.region, {seen});
    angiogram.dark =
        options.polarity == Polarity::dark || has_dark_ridges(filled, region, angiogram, context);
    if (angiogram.dark) std::tie(angiogram.bright, angiogram.region) = std::pair(-filled, region);
  }
  angiogram.bright = angiogram.bright.evaluate(context);
  angiogram.region = angiogram.region.evaluate(context);
  return angiogram;
}

}  // namespace voxlane
