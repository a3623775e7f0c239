#include "vessel_report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "html.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::io {
namespace {

constexpr std::string_view vessels_style = R"(
.row { display: flex; gap: .5em } .row > * { background: #000; flex: 1; max-height: 90vh; min-width: 0; object-fit: contain }
)";

class VesselReport {
 public:
  VesselReport(const Vessels& vessels, std::filesystem::path scratch, const Context& context)
      : vessels_(vessels), scratch_(std::move(scratch)), context_(context) {
    for (const Branch& branch : vessels.branches) widest_ = std::max(widest_, branch.radius);
  }

  std::string body() const {
    // What stands out most along each ray is the darkest voxel, where vessels are dark.
    const double sign = vessels_.polarity == Polarity::dark ? -1 : 1;
    const auto scan = [&](Axis axis) {
      return is_flat_ ? vessels_.scan : projected(sign * vessels_.scan, axis) * sign;
    };
    const auto mask = [&](Axis axis) { return projected(vessels_.mask, axis); };
    const auto strength = [&](const Image& measure, Axis axis) {
      return windowed(square_root(projected(measure, axis)));
    };
    std::string text = figures();
    text += row(is_flat_ ? "Scan" : "Projections",
                [&](Axis axis) { return embedded(windowed(scan(axis))); });
    text +=
        row("Vesselness", [&](Axis axis) { return embedded(strength(vessels_.vesselness, axis)); });
    text += row("Mask", [&](Axis axis) {
      // Shaded by vesselness, since a projection of the mask alone is a silhouette.
      return embedded(
          overlay(scan(axis), mask(axis), strength(vessels_.vesselness * vessels_.mask, axis)));
    });
    if (!is_flat_) {
      text += row("Mask on the middle slices", [&](Axis axis) {
        const Image middle = slice(vessels_.scan, {axis});
        return embedded(overlay(middle, slice(vessels_.mask, {axis}), windowed(middle)));
      });
    }
    text += row("Centrelines, coloured by radius",
                [&](Axis axis) { return drawing(picture(mask(axis)).geometry()); });
    return text + "<h2>Radii</h2>\n" + histogram_of_radii();
  }

 private:
  Image projected(const Image& image, Axis axis) const {
    return is_flat_ ? image : max_projection(image, {axis});
  }

  std::string row(std::string_view heading, const std::function<std::string(Axis)>& view) const {
    std::string text = fmt::format("<h2>{}</h2>\n<div class=\"row\">\n", heading);
    text += view(Axis::z);
    if (!is_flat_) text += view(Axis::y) + view(Axis::x);
    return text + "</div>\n";
  }

  std::string figures() const {
    const Geometry& grid = vessels_.mask.geometry();
    double length = 0;
    for (const Branch& branch : vessels_.branches) length += branch.length;
    const double volume = summarize(vessels_.mask, context_).mean *
                          static_cast<double>(grid.voxel_count()) * grid.spacing[0] *
                          grid.spacing[1] * (is_flat_ ? 1 : grid.spacing[2]);
    std::string text = "<dl>\n";
    const auto add = [&](std::string_view name, const std::string& value) {
      text += html_figure(name, value);
    };
    add("Branches", fmt::to_string(vessels_.branches.size()));
    add("Trees", fmt::to_string(std::ranges::count(vessels_.branches, -1, &Branch::parent)));
    add("Length", fmt::format("{:.5g} mm", length));
    add(is_flat_ ? "Area" : "Volume", fmt::format("{:.7g} mm{}", volume, is_flat_ ? "²" : "³"));
    add("Largest radius", fmt::format("{:.3g} mm", widest_));
    if (vessels_.tissue_ceiling)
      add("Tissue up to", fmt::format("{:.4g}", *vessels_.tissue_ceiling));
    if (vessels_.blood_pool)
      add("Joined to a blood pool of", fmt::format("{:.0f} HU", *vessels_.blood_pool));
    const int axes = grid.dimension();
    return text + fmt::format(
                      "</dl>\n<p>{} voxels of {:.3g} mm, searched for {} vessels with radii from "
                      "{:.3g} to {:.3g} mm.</p>\n",
                      fmt::join(std::span(grid.size).first(axes), " × "),
                      fmt::join(std::span(grid.spacing).first(axes), " × "),
                      vessels_.polarity == Polarity::dark ? "dark" : "bright", vessels_.min_radius,
                      vessels_.max_radius);
  }

  /// A picture that a few extreme values do not darken.
  Image windowed(const Image& flat) const {
    const auto values = cast(flat, {}).to_vector<float>(context_);
    return picture(Image(values, flat.geometry()), window_of(values));
  }

  /// `shades` is a picture of how bright the mask is to be.
  Image overlay(const Image& scan, const Image& mask, const Image& shades) const {
    const auto grey = windowed(scan).to_vector<std::uint8_t>(context_);
    const auto marked = picture(mask, {0, 1}).to_vector<std::uint8_t>(context_);
    const auto shade = shades.to_vector<std::uint8_t>(context_);
    std::vector<std::uint8_t> colours;
    colours.reserve(3 * grey.size());
    for (std::size_t i = 0; i < grey.size(); ++i) {
      const int light = shade[i];
      const std::array tint{128 + light / 2, light * light / 350, light * light / 700};
      for (const int part : tint) colours.push_back(marked[i] != 0 ? part : grey[i] * 3 / 4);
    }
    return {std::move(colours), shades.geometry(), 3};
  }

  std::string embedded(const Image& shown) const { return html_picture(shown, scratch_, context_); }

  std::string colour_of(double radius) const {
    return fmt::format("hsl({:.0f},85%,60%)",
                       220 * (1 - std::min(radius / std::min(widest_, vessels_.max_radius), 1.0)));
  }

  /// Over a picture with this grid.
  std::string drawing(const Geometry& grid) const {
    std::string text = fmt::format(
        "<svg viewBox=\"-0.5 -0.5 {} {}\" stroke-width=\"{:.3g}\">\n", grid.size[0], grid.size[1],
        static_cast<double>(std::max(grid.size[0], grid.size[1])) / (is_flat_ ? 500 : 250));
    for (const Branch& branch : vessels_.branches) {
      text += fmt::format("<polyline stroke=\"{}\" points=\"", colour_of(branch.radius));
      for (const Point& point : branch.points) {
        std::array<double, 2> pixel{};
        for (int i = 0; i < 6; ++i) {
          const int axis = i % 2;
          pixel[axis] += (point[i / 2] - grid.origin[i / 2]) * grid.direction[i / 2 * 3 + axis] /
                         grid.spacing[axis];
        }
        fmt::format_to(std::back_inserter(text), "{:.1f},{:.1f} ", pixel[0], pixel[1]);
      }
      text += "\"/>\n";
    }
    return text + "</svg>\n";
  }

  std::string histogram_of_radii() const {
    if (vessels_.branches.empty()) return "<p>No vessels were found.</p>\n";
    const double bin = round_number(widest_ / 40);
    std::vector<double> lengths(static_cast<std::size_t>(widest_ / bin) + 1);
    for (const Branch& branch : vessels_.branches)
      lengths[static_cast<std::size_t>(branch.radius / bin)] += branch.length;
    const double top = std::ranges::max(lengths);
    const double width = 800 / static_cast<double>(lengths.size());
    std::string text =
        "<p>The length of the branches at each radius.</p>\n<svg viewBox=\"-100 -15 930 265\">\n";
    const auto add = std::back_inserter(text);
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      const auto place = static_cast<double>(i);
      const double height = top > 0 ? 200 * lengths[i] / top : 0;
      fmt::format_to(add,
                     "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" "
                     "fill=\"{}\"><title>{:.4g} mm</title></rect>\n",
                     place * width, 200 - height, width - 2, height, colour_of((place + 0.5) * bin),
                     lengths[i]);
      if (i % 5 != 0) continue;
      fmt::format_to(add, "<text x=\"{:.1f}\" y=\"220\" text-anchor=\"middle\">{:g}</text>\n",
                     place * width, place * bin);
    }
    return text +
           fmt::format(
               "<text x=\"-10\" y=\"5\" text-anchor=\"end\">{:.5g} mm</text>\n"
               "<text x=\"400\" y=\"242\" text-anchor=\"middle\">radius in mm</text>\n</svg>\n",
               top);
  }

  const Vessels& vessels_;
  std::filesystem::path scratch_;
  const Context& context_;
  bool is_flat_ = vessels_.mask.geometry().dimension() == 2;
  double widest_ = 0;
};

}  // namespace

std::string vessel_report(const Vessels& vessels, std::string_view title,
                          const std::filesystem::path& scratch, const Context& context) {
  return html_page(title.empty() ? "Vessels" : fmt::format("Vessels in {}", title), vessels_style,
                   VesselReport(vessels, scratch, context).body());
}

}  // namespace voxlane::io
