#include "algorithms/render/presets.hpp"

#include "algorithms/quantile.hpp"
#include "ops/arguments.hpp"
#include "ops/text/values.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {
namespace {

constexpr double under_air = -1100;
constexpr double over_air = -850;

/// Where an image's values lie.
struct ValueSpread {
  /// Without the rarest, and without the very lowest, which often pads a scan.
  double lower, upper;
  /// Between Otsu's two classes.
  double split;

  /// Only CT has its air at -1000.
  bool is_ct() const { return lower >= under_air && lower < over_air && upper > 0; }
  double at(double share) const { return std::lerp(split, upper, share); }
};

/// Values up to this are no part of the scan. A filter smears a CT's padding up towards its air.
double padding_in(const Image& image, const Summary& all, const Context& context) {
  if (all.min >= under_air) return all.min;
  const auto counts = histogram(image, {2, 2 * under_air - over_air, over_air}, context).counts;
  const bool has_air = counts[1] > all.count / 100 && counts[1] > 10 * counts[0];
  return has_air ? under_air : all.min;
}

ValueSpread spread_of(const Image& volume, const Context& context) {
  const Image image = is_integer(volume.type()) ? cast(volume, {PixelType::float32}) : volume;
  const Summary all = summarize(image, context);
  if (all.count == 0) return {0, 1, 0.5};
  if (all.min == all.max) {
    const double half = std::max(std::abs(all.min) / 2, 0.5);
    // A volume of zeros is empty, and any other is solid.
    const double lower = all.min == 0 ? 0 : all.min - 2 * half;
    return {lower, lower + 2 * half, lower + half};
  }
  const Image rest = image > padding_in(image, all, context);
  ValueSpread spread{quantile(image, rest, 0.001, context), quantile(image, rest, 0.999, context),
                     0};
  if (!(spread.upper > all.min)) spread.upper = all.max;
  // A mask, or labels, have nothing between their background and the rest.
  if (!(spread.lower < all.min + (spread.upper - all.min) / 16) && all.min >= 0)
    spread.lower = all.min;
  if (!(spread.lower < spread.upper)) spread.lower = all.min;

  const Image shares = rescale(image, {0, 1, spread.lower, spread.upper});
  const Image bright = otsu(shares);
  const double above = summarize(mask(shares, {bright, NAN}), context).mean;
  const double below = summarize(mask(shares, {bright == 0, NAN}), context).mean;
  const double split = (above + below) / 2;
  spread.split = std::lerp(spread.lower, spread.upper, std::isnan(split) ? 0.5 : split);
  return spread;
}

/// A share of the volume's size, so that cells look as solid as heads.
double thickness_in(const Geometry& geometry) {
  const auto side = [&](int axis) {
    return static_cast<double>(geometry.size[axis]) * geometry.spacing[axis];
  };
  return std::hypot(side(0), side(1), side(2)) / 400;
}

TransferFunction ct_bone() {
  return {
      .opacity = {{150, 0}, {300, 0.25}, {700, 0.85}},
      .colours = {{150, {0.75, 0.35, 0.22}}, {350, {0.93, 0.82, 0.66}}, {900, {1, 0.98, 0.92}}}};
}

TransferFunction ct_angiography() {
  return {.opacity = {{110, 0}, {200, 0.25}, {400, 0.7}},
          .colours = {{110, {0.55, 0.08, 0.06}},
                      {220, {0.88, 0.3, 0.18}},
                      {400, {1, 0.85, 0.62}},
                      {900, {1, 1, 0.97}}}};
}

TransferFunction lung() {
  return {.opacity = {{-780, 0}, {-600, 0.12}, {-450, 0.12}, {-350, 0}},
          .colours = {{-780, {0.3, 0.5, 0.95}}, {-600, {0.6, 0.8, 1}}, {-400, {1, 0.75, 0.7}}}};
}

TransferFunction mr(const ValueSpread& spread, const Geometry& geometry) {
  const double start = std::lerp(spread.lower, spread.split, 0.6);
  return {.opacity = {{start, 0}, {spread.split, 0.25}, {spread.at(0.5), 0.7}},
          .colours = {{start, {0.55, 0.3, 0.22}},
                      {spread.split, {0.9, 0.68, 0.56}},
                      {spread.upper, {1, 0.97, 0.92}}},
          .thickness = thickness_in(geometry)};
}

TransferFunction automatic(const ValueSpread& spread, const Geometry& geometry) {
  if (spread.is_ct()) return ct_angiography();
  const double start = std::lerp(spread.lower, spread.split, 0.7);
  return {.opacity = {{start, 0}, {spread.split, 0.3}, {spread.at(0.6), 0.85}},
          .colours = {{start, {0.7, 0.18, 0.12}},
                      {spread.at(0.25), {0.96, 0.62, 0.42}},
                      {spread.upper, {1, 0.96, 0.85}}},
          .thickness = thickness_in(geometry)};
}

constexpr std::array<std::string_view, 5> preset_names{"auto", "ct-bone", "ct-angiography", "lung",
                                                       "mr"};

}  // namespace

RenderDefaults render_defaults(const Image& image, const Context& context) {
  const ValueSpread spread = spread_of(image, context);
  constexpr double bone = 300;
  constexpr double fat = -100;
  const bool has_bone = spread.is_ct() && spread.upper > bone;
  return {automatic(spread, image.geometry()), has_bone ? fat : spread.lower, spread.upper,
          has_bone ? bone : spread.split};
}

std::vector<std::string> transfer_presets() {
  return {preset_names.begin(), preset_names.end()};
}

TransferFunction transfer_preset(std::string_view name, const Image& image,
                                 const Context& context) {
  if (name == "ct-bone") return ct_bone();
  if (name == "ct-angiography") return ct_angiography();
  if (name == "lung") return lung();
  if (name != "auto" && name != "mr") {
    fail("the preset '{}' is not {}{}", name, fmt::join(preset_names, "|"),
         suggestion(name, preset_names));
  }
  check_scalar("render", image);
  const ValueSpread spread = spread_of(image.evaluate(context), context);
  return name == "mr" ? mr(spread, image.geometry()) : automatic(spread, image.geometry());
}

}  // namespace voxlane
