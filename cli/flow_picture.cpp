#include "flow_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "canvas.hpp"
#include "voxlane/speckle.hpp"

namespace voxlane::cli {
namespace {

constexpr std::uint32_t white = 0xffffff;
constexpr std::uint32_t black = 0;

bool is_measured_flow(float flow) {
  return flow > 0 && std::isfinite(flow);
}

/// Logarithmic, since flow is relative, and one large vessel would leave the small ones dark.
struct FlowRange {
  double lower = 1;
  double upper = 10;

  double share(double flow) const { return std::log(flow / lower) / std::log(upper / lower); }
  double flow(double share) const { return lower * std::pow(upper / lower, share); }
};

/// 1/K² has a long tail, so a hundredth of the pixels may lie beyond each end.
FlowRange range_of_flow(std::span<const float> flow) {
  std::vector<float> values;
  std::ranges::copy_if(flow, std::back_inserter(values), is_measured_flow);
  if (values.empty()) return {};
  const auto ranked = [&](std::ptrdiff_t rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return double{values[rank]};
  };
  const std::ptrdiff_t extremes = std::ssize(values) / 100;
  const FlowRange range{ranked(extremes), ranked(std::ssize(values) - 1 - extremes)};
  return range.lower < range.upper ? range : FlowRange{range.lower / 2, 2 * range.upper};
}

std::uint32_t colour_at_share(double share) {
  return speckle_palette()[static_cast<std::size_t>(std::clamp(256 * share, 0.0, 255.0))];
}

void draw_regions(Canvas& canvas, const std::vector<NamedRegion>& regions, std::int64_t zoom,
                  std::int64_t dot) {
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const auto& [start, size] = regions[i].region;
    const std::int64_t x = start[0] * zoom;
    const std::int64_t y = start[1] * zoom;
    // Black around white shows on any colour.
    canvas.outline(x, y, size[0] * zoom, size[1] * zoom, dot, black);
    canvas.outline(x, y, size[0] * zoom, size[1] * zoom, dot / 2, white);
    const std::string label = std::to_string(i + 1);
    const std::int64_t height = (Canvas::letter_height + 2) * dot;
    const std::int64_t top = y >= height + dot ? y - height - dot : y;
    canvas.fill(x, top, (Canvas::letter_width * std::ssize(label) + 1) * dot, height, black);
    canvas.text(x + dot, top + dot, label, dot, white);
  }
}

/// In dots.
constexpr std::int64_t scale_height = 38;
constexpr std::int64_t least_scale_width = 256;

void draw_scale(Canvas& canvas, const FlowRange& range, std::string_view quantity, std::int64_t top,
                std::int64_t width, std::int64_t dot) {
  const std::int64_t left = 24 * dot;
  const auto length = static_cast<double>(width - 2 * left);
  canvas.text(left, top + 4 * dot, quantity, dot, white);
  for (std::int64_t x = left; x < width - left; ++x) {
    canvas.fill(x, top + 14 * dot, 1, 8 * dot,
                colour_at_share((static_cast<double>(x - left) + 0.5) / length));
  }
  for (const double share : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    const std::int64_t x = left + std::llround(length * share);
    // Three digits, but 1230 and not 1.23e+03.
    const std::string label =
        fmt::format("{:g}", std::stod(fmt::format("{:.3g}", range.flow(share))));
    canvas.fill(x - dot / 2, top + 22 * dot, dot, 3 * dot, white);
    canvas.text(x - (Canvas::letter_width * std::ssize(label) - 1) * dot / 2, top + 27 * dot, label,
                dot, white);
  }
}

}  // namespace

Image flow_picture(std::span<const float> flow, const Index& size,
                   const std::vector<NamedRegion>& regions, std::string_view quantity) {
  const std::int64_t zoom = std::max<std::int64_t>(640 / std::max(size[0], size[1]), 1);
  const std::int64_t dot = std::max<std::int64_t>(size[0] / 400, 2);
  const std::int64_t width = std::max(size[0] * zoom, least_scale_width * dot);
  const std::int64_t map_height = size[1] * zoom;
  Canvas canvas(width, map_height + scale_height * dot);
  const FlowRange range = range_of_flow(flow);
  for (std::int64_t i = 0; i < std::ssize(flow); ++i) {
    if (!is_measured_flow(flow[i])) continue;
    canvas.fill(i % size[0] * zoom, i / size[0] * zoom, zoom, zoom,
                colour_at_share(range.share(flow[i])));
  }
  draw_regions(canvas, regions, zoom, dot);
  draw_scale(canvas, range, quantity, map_height, width, dot);
  return canvas.image();
}

}  // namespace voxlane::cli
