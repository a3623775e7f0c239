#include "registration_views.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "html.hpp"
#include "space.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::io {
namespace {

using Levels = std::array<float, 3>;
using Pixels = std::vector<float>;

constexpr double beyond_the_scan = std::numeric_limits<double>::quiet_NaN();

Levels blended(Levels under, const Levels& over, double share) {
  for (int i = 0; i < 3; ++i) under[i] += static_cast<float>(share) * (over[i] - under[i]);
  return under;
}

/// From 0 to 1, and 0 for NaN.
double saturated(double value) {
  return value > 0 ? std::min(value, 1.0) : 0;
}

double longest_side(const Geometry& grid) {
  double longest = 0;
  for (int axis = 0; axis < grid.dimension(); ++axis)
    longest = std::max(longest, static_cast<double>(grid.size[axis]) * grid.spacing[axis]);
  return longest;
}

/// The grid of a picture of a slice, with pixels of about this size.
Geometry canvas_of(const Image& flat, double pixel) {
  const Geometry shown = picture(flat).geometry();
  const auto count = [&](int axis) {
    const double side = static_cast<double>(shown.size[axis]) * shown.spacing[axis];
    return std::max<std::int64_t>(std::llround(side / pixel), 3);
  };
  return resample(flat, {.size = PerAxis<std::int64_t>{count(0), count(1)}, .like = shown})
      .geometry();
}

/// The scan's own slices, through the middle of its mask if it has one.
std::vector<Geometry> canvases_of(const Registration& fit, const Context& context) {
  const double longest = longest_side(fit.fixed.geometry());
  if (fit.fixed.geometry().dimension() == 2) return {canvas_of(fit.fixed, longest / 600)};
  const Image upright = reorient(fit.fixed);
  const Geometry& grid = upright.geometry();
  std::vector<LabelMeasures> masked;
  if (const auto& mask = fit.options.fixed_mask) masked = measure_labels(*mask != 0, {}, context);
  std::vector<Geometry> canvases;
  for (const int axis : {2, 1, 0}) {
    SliceOptions cut{static_cast<Axis>(axis)};
    if (!masked.empty()) {
      const double mm = dot(masked[0].centroid - grid.origin, axis_of(grid, axis));
      cut.index =
          std::clamp<std::int64_t>(std::llround(mm / grid.spacing[axis]), 0, grid.size[axis] - 1);
    }
    canvases.push_back(canvas_of(slice(upright, cut), longest / 420));
  }
  return canvases;
}

/// What one plane shows, as float32 on its canvas.
enum Layer : std::uint8_t { fixed_layer, before_layer, after_layer, field_layer, jacobian_layer };
constexpr int layer_count = 5;

Image in_grey(const Image& scan) {
  if (scan.components() == 1) return scan;
  return (component(scan, {0}) + component(scan, {1}) + component(scan, {2})) / 3;
}

std::array<Image, layer_count> layers_on(const Geometry& canvas, const Registration& fit) {
  const auto shown = [&](const Image& image, const Transform& transform) {
    return cast(resample(image, {.like = canvas, .transform = transform, .value = beyond_the_scan}),
                {});
  };
  const Geometry& grid = fit.fixed.geometry();
  // The start may mirror, or lead to another plane.
  const Transform change = fit.transform.then(invert(fit.start, grid).transform);
  return {shown(in_grey(fit.fixed), {}), shown(in_grey(fit.moving), fit.start),
          shown(in_grey(fit.moving), fit.transform),
          shown(displacement_field(fit.transform, grid), {}),
          shown(jacobian_determinant(displacement_field(change, grid)), {})};
}

/// Pictures are small, so they are painted on the host, where no kernel needs compiling.
class Painter {
 public:
  Painter(const Geometry& canvas, std::span<const Pixels> layers, const Context& host)
      : canvas_(canvas), layers_(layers), host_(host), width_(canvas.size[0]) {}

  /// `grain` is the size of the moving scan's voxels.
  RegistrationView view(const std::array<Bounds, 2>& windows, double grain, double mesh) const {
    const Pixels fixed = greys(fixed_layer, windows[0]);
    const Pixels before = greys(before_layer, windows[1]);
    const Pixels after = greys(after_layer, windows[1]);
    const Pixels ridges_before = ridges(before, grain);
    const Pixels ridges_after = ridges(after, grain);
    const double strong = std::max(strong_edge(ridges_before), strong_edge(ridges_after));
    return {{outlined(fixed, ridges_before, strong), outlined(fixed, ridges_after, strong)},
            {checkered(fixed, before), checkered(fixed, after)},
            deformation(fixed, mesh)};
  }

 private:
  /// From 0 to 1, or NaN.
  Pixels greys(Layer layer, const Bounds& window) const {
    const double lower = window.lower.value_or(0);
    const double range = window.upper.value_or(1) - lower;
    Pixels values = layers_[layer];
    for (float& value : values)
      value = static_cast<float>(std::clamp((value - lower) / range, 0.0, 1.0));
    return values;
  }

  static Levels grey(float value, float gain = 1) {
    const float level = 255 * gain * static_cast<float>(saturated(value));
    return {level, level, level};
  }

  template <class ColourAt>
  Image painted(const ColourAt& colour_at) const {
    std::vector<std::uint8_t> colours;
    colours.reserve(3 * canvas_.voxel_count());
    for (std::int64_t i = 0; i < canvas_.voxel_count(); ++i) {
      for (const float part : colour_at(i)) colours.push_back(static_cast<std::uint8_t>(part));
    }
    return {std::move(colours), canvas_, 3};
  }

  /// Canny's edges, without his thresholds: the slope where it peaks along its own direction. NaN
  /// spreads through the smoothing, so the end of the scan is no edge.
  Pixels ridges(const Pixels& shades, double grain) const {
    const double pixel = canvas_.spacing[0];
    const double sigma = std::clamp(grain / pixel, 2.0, 8.0);
    const Image smooth = gaussian(Image(shades, Geometry{canvas_.size}), {.sigma = sigma});
    const Pixels slopes = gradient(smooth).to_vector<float>(host_);
    const Pixels steepness = gradient_magnitude(smooth).to_vector<float>(host_);
    Pixels peaks(shades.size());
    for (std::int64_t i = width_; i + width_ < std::ssize(peaks); ++i) {
      const float own = steepness[i];
      if (!(own > 0) || i % width_ == 0 || (i + 1) % width_ == 0) continue;
      const std::int64_t ahead = std::lround(1.3F * slopes[2 * i] / own) +
                                 std::lround(1.3F * slopes[2 * i + 1] / own) * width_;
      if (own > steepness[i + ahead] && own >= steepness[i - ahead]) peaks[i] = own;
    }
    return peaks;
  }

  /// The slope that the steepest 3% of a picture's pixels reach, if they are edges at all.
  static double strong_edge(Pixels peaks) {
    const float steepest = std::ranges::max(peaks);
    const auto ranked = peaks.begin() + std::ssize(peaks) * 97 / 100;
    std::ranges::nth_element(peaks, ranked);
    return std::max(*ranked, steepest / 10);
  }

  Image outlined(const Pixels& fixed, const Pixels& peaks, double strong) const {
    return painted([&](std::int64_t i) {
      return blended(grey(fixed[i], 0.85F), {255, 150, 20}, saturated(2 * peaks[i] / strong - 0.8));
    });
  }

  Image checkered(const Pixels& fixed, const Pixels& moving) const {
    constexpr int side = 42;
    return painted([&](std::int64_t i) {
      if ((i % width_ / side + i / width_ / side) % 2 == 0) return grey(fixed[i]);
      const float level = grey(moving[i])[0];
      return Levels{level, 0.85F * level, 0.65F * level};
    });
  }

  /// How much of a pixel the grid's lines across this axis cover.
  double line_at(std::int64_t i, int axis, double mesh) const {
    const Pixels& field = layers_[field_layer];
    const std::int64_t components = std::ssize(field) / canvas_.voxel_count();
    const auto lands = [&](std::int64_t x, std::int64_t y) {
      double mm = static_cast<double>(axis == 0 ? x : y) * canvas_.spacing[axis];
      for (int c = 0; c < components; ++c)
        mm += field[(y * width_ + x) * components + c] * canvas_.direction[3 * c + axis];
      return mm;
    };
    const std::int64_t x = i % width_;
    const std::int64_t y = i / width_;
    const double here = lands(x, y);
    const double per_pixel = std::hypot(lands(x > 0 ? x - 1 : 1, y) - here,  //
                                        lands(x, y > 0 ? y - 1 : 1) - here);
    return saturated(1 - std::abs(std::remainder(here, mesh)) / per_pixel);
  }

  Image deformation(const Pixels& fixed, double mesh) const {
    return painted([&](std::int64_t i) {
      const float jacobian = layers_[jacobian_layer][i];
      if (jacobian <= 0) return Levels{255, 0, 255};
      const Levels tint = jacobian < 1 ? Levels{40, 130, 255} : Levels{255, 70, 50};
      const Levels ground =
          blended(grey(fixed[i], 0.4F), tint, 0.9 * saturated(std::abs(std::log2(jacobian))));
      const double line = std::max(line_at(i, 0, mesh), line_at(i, 1, mesh));
      return blended(ground, {235, 238, 242}, 0.6 * line);
    });
  }

  Geometry canvas_;
  std::span<const Pixels> layers_;
  const Context& host_;
  std::int64_t width_;
};

/// One window for a scan in all planes.
Bounds window_over(const std::vector<Pixels>& layers, std::initializer_list<Layer> wanted) {
  Pixels all;
  for (std::size_t first = 0; first < layers.size(); first += layer_count) {
    for (const Layer layer : wanted)
      all.insert(all.end(), layers[first + layer].begin(), layers[first + layer].end());
  }
  return window_of(std::move(all));
}

}  // namespace

RegistrationViews views_of(const Registration& fit, const Context& context) {
  const std::vector<Geometry> canvases = canvases_of(fit, context);
  std::vector<Image> images;
  for (const Geometry& canvas : canvases)
    std::ranges::copy(layers_on(canvas, fit), std::back_inserter(images));
  std::vector<Pixels> layers;
  for (const Image& image : evaluate(images, context))
    layers.push_back(image.to_vector<float>(context));

  const std::array windows{window_over(layers, {fixed_layer}),
                           window_over(layers, {before_layer, after_layer})};
  const Geometry& moving = fit.moving.geometry();
  const double grain = std::ranges::min(std::span(moving.spacing).first(moving.dimension()));
  const Context host({.device = "cpu", .threads = context.threads()});
  RegistrationViews views{{}, round_number(longest_side(fit.fixed.geometry()) / 40)};
  for (std::size_t plane = 0; plane < canvases.size(); ++plane) {
    const Painter painter(canvases[plane],
                          std::span(layers).subspan(plane * layer_count, layer_count), host);
    views.planes.push_back(painter.view(windows, grain, views.grid_spacing));
  }
  return views;
}

}  // namespace voxlane::io
