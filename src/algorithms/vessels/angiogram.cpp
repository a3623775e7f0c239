#include "algorithms/vessels/angiogram.hpp"

#include "algorithms/vessels/ground.hpp"
#include "algorithms/vessels/levels.hpp"
#include "core/linear.hpp"
#include "ops/arguments.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/morphology.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {
namespace {

/// That of a wide aorta, in mm.
constexpr double largest_radius_in_ct = 18;

/// Green shows blood best, unless the picture is all in another colour.
Image grey_of(const Image& scan, const Context& context) {
  if (scan.geometry().dimension() == 3 || scan.components() > 4) check_scalar("vessels", scan);
  if (scan.components() < 3) return component(scan, {0});
  const Image colours = scan.evaluate(context);
  const auto variance_of = [&](int index) {
    return summarize(component(colours, {index}), context).variance;
  };
  const std::array weights{variance_of(0), 100 * variance_of(1), variance_of(2)};
  return component(colours,
                   {static_cast<int>(std::ranges::max_element(weights) - weights.begin())});
}

/// Fewer voxels than any vessel has must not set the scale for all.
Image without_outliers(const Image& grey, const Image& finite, const Context& context) {
  const double share = std::min(16 / static_cast<double>(grey.geometry().voxel_count()), 1e-3);
  return clamp(
      grey, {quantile(grey, finite, share, context), quantile(grey, finite, 1 - share, context)});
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

/// Well within it, since the steps at its edges are no noise.
void keep_noise_to(const Image& tissue, Angiogram& angiogram, const Context& context) {
  const Image inner =
      mask(angiogram.noisy, {erode(tissue, box_of(4 * angiogram.grain, tissue.geometry()))});
  if (share_in(inner, context) > 0) angiogram.noisy = inner;
}

void prepare_ct(Angiogram& angiogram, bool has_mask, const Context& context) {
  constexpr double soft_tissue = 40;
  const std::optional<BloodPool> pool = find_blood_pool(angiogram.bright, context);
  std::tie(angiogram.ceiling, angiogram.brightest) = contrast_window(pool);
  angiogram.floor = soft_tissue;
  keep_noise_to(threshold(smoothed(angiogram.bright, angiogram.grain), {-150, angiogram.ceiling}),
                angiogram, context);
  if (!has_mask) angiogram.pool = pool;
}

void keep_to_the_field_of_view(Angiogram& angiogram, const Context& context) {
  const Image seen = field_of_view(angiogram, context);
  angiogram.bright = filled_beyond(angiogram.bright, seen, angiogram, context);
  angiogram.region = mask(angiogram.region, {seen});
  angiogram.noisy = mask(angiogram.noisy, {seen});
}

void prepare_other(Angiogram& angiogram, Polarity polarity, const Context& context) {
  // An offset would cost the derivatives their digits.
  angiogram.offset = summarize(angiogram.bright, context).mean;
  angiogram.bright = (angiogram.bright - angiogram.offset).evaluate(context);
  const bool is_flat = angiogram.bright.geometry().dimension() == 2;
  if (is_flat) keep_to_the_field_of_view(angiogram, context);
  angiogram.dark = polarity == Polarity::automatic ? has_dark_vessels(angiogram, context)
                                                   : polarity == Polarity::dark;
  if (!is_flat && angiogram.dark) keep_to_the_field_of_view(angiogram, context);
  if (angiogram.dark) angiogram.bright = -angiogram.bright;
  if (is_flat || angiogram.dark) return;
  if (const std::optional<Tissue> tissue = find_tissue(angiogram, context)) {
    angiogram.floor = tissue->level;
    angiogram.ceiling = tissue->ceiling;
    keep_noise_to(tissue->mask, angiogram, context);
  }
}

}  // namespace

Angiogram prepare_angiogram(const Image& scan, const VesselsOptions& options,
                            const Context& context) {
  check_options(scan, options);
  const Image grey = cast(grey_of(scan, context), {PixelType::float32}).evaluate(context);
  const Image finite = (grey * 0 == 0).evaluate(context);
  if (share_in(finite, context) == 0) fail("vessels: the image has no finite value");
  // A vessel goes on through a voxel that is lost.
  Angiogram angiogram{.scan = grey, .bright = grey, .region = dilate(finite), .noisy = finite};
  if (options.mask) {
    angiogram.region = mask(angiogram.region, {*options.mask}).evaluate(context);
    if (share_in(angiogram.region, context) == 0) fail("vessels: the mask is empty");
  }
  const bool in_ct = options.polarity != Polarity::dark && is_ct(grey, context);
  choose_radii(angiogram, options, in_ct);
  angiogram.scan =
      filled_beyond(without_outliers(grey, finite, context), finite, angiogram, context);
  angiogram.bright = angiogram.scan;
  in_ct ? prepare_ct(angiogram, options.mask.has_value(), context)
        : prepare_other(angiogram, options.polarity, context);
  angiogram.bright = angiogram.bright.evaluate(context);
  angiogram.region = angiogram.region.evaluate(context);
  angiogram.noisy = without_blanks(angiogram.scan, angiogram.noisy.evaluate(context), context);
  return angiogram;
}

}  // namespace voxlane
