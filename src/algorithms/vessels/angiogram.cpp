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

/// In Hounsfield units. Below, air and fat would make all tissue look like a vessel; above, metal
/// and calcium would outshine blood.
constexpr Bounds contrast_window{50, 500};
/// That of a wide aorta, in mm.
constexpr double largest_radius_in_ct = 18;

/// Green shows blood best.
Image grey_of(const Image& scan) {
  const bool is_colour =
      scan.geometry().dimension() == 2 && (scan.components() == 3 || scan.components() == 4);
  if (!is_colour) check_scalar("vessels", scan);
  return cast(is_colour ? component(scan, {1}) : scan, {PixelType::float32});
}

/// A CT has air and tissue, and little between them.
bool is_ct(const Image& grey, const Context& context) {
  const auto counts = histogram(grey, {3, -1050, 150}, context).counts;
  return 2 * counts[1] < std::min(counts[0], counts[2]);
}

/// An edge curves as much one way as the other, but a ridge curves down more sharply than its
/// flanks curve up.
bool has_dark_ridges(const Image& grey, const Image& region, double grain, const Context& context) {
  const Image curvature =
      mask(laplacian(gaussian(grey, {2 * grain, 0, Border::reflect})), {region}).evaluate(context);
  const double spread = std::sqrt(summarize(curvature, context).variance);
  if (!(spread > 0)) return false;
  // A few very bright voxels must not decide.
  const Image bounded = clamp(curvature / spread, {-8, 8});
  return summarize(bounded * bounded * bounded, context).mean > 0;
}

/// What a photograph shows: all but the black that is somewhere wider than any vessel, and its rim.
Image field_of_view(const Image& grey, const Summary& values, const Angiogram& settings) {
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
  return dilate(surround, in_pixels(3 * settings.grain)) == 0;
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
  Image grey = grey_of(scan).evaluate(context);
  const Summary values = summarize(grey, context);
  if (values.count == 0) fail("vessels: the image has no finite value");
  const auto share_in = [&](const Image& region) { return summarize(region, context).mean; };
  Image valid = (grey * 0 == 0).evaluate(context);
  const Image allowed =
      options.mask ? with_geometry(*options.mask != 0, grey.geometry()).evaluate(context) : valid;
  if (share_in(allowed) == 0) fail("vessels: the mask is empty");

  const bool in_ct = options.polarity != Polarity::dark && is_ct(grey, context);
  Angiogram angiogram{grey, valid, options.polarity == Polarity::dark, 0, 0, 0};
  choose_radii(angiogram, options, in_ct);
  grey = mask(in_ct ? clamp(grey, contrast_window) : grey, {valid, in_ct ? 50 : values.mean});

  if (!in_ct && options.polarity != Polarity::bright) {
    Image seen = valid;
    if (grey.geometry().dimension() == 2) {
      const Image photographed =
          mask(valid, {field_of_view(grey, values, angiogram)}).evaluate(context);
      // With much more black than that, it is the ground of bright vessels.
      if (share_in(photographed) > 0.4) seen = photographed;
    }
    angiogram.dark =
        angiogram.dark || has_dark_ridges(grey, mask(seen, {allowed}), angiogram.grain, context);
    if (angiogram.dark) valid = seen;
  }
  if (share_in(valid) < 1) {
    // A step at the rim would pass for a vessel.
    const Image filled = mean_of_those(grey, valid, 4 * angiogram.grain);
    grey = mask(grey, {valid}) + mask(filled, {valid == 0});
  }
  const auto ready = evaluate({angiogram.dark ? -grey : grey, mask(valid, {allowed})}, context);
  angiogram.bright = ready[0];
  angiogram.region = ready[1];
  return angiogram;
}

}  // namespace voxlane
