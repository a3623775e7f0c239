#include "algorithms/render/looks.hpp"

#include "ops/arguments.hpp"
#include "ops/expression.hpp"

namespace voxlane {
namespace rays {
namespace {

using OpacityPoint = TransferFunction::OpacityPoint;
using ColourPoint = TransferFunction::ColourPoint;

constexpr float endless = std::numeric_limits<float>::infinity();

/// The optical depth over one unit that stands for an opacity of 1.
constexpr double densest = 16;

/// The most that a bin can count, if the sum of all is to fit.
constexpr int bin_count_limit = std::numeric_limits<int>::max() / table_bins;

float tamed(double value) {
  return static_cast<float>(std::clamp(value, -2 * largest_value, 2 * largest_value));
}

Sums paint_of(std::uint32_t colour) {
  const auto byte = [&](int shift) { return static_cast<int>(colour >> shift & 255); };
  return {byte(16), byte(8), byte(0), 0};
}

template <class Points>
void check_curve(const Points& points, std::string_view name) {
  if (points.empty()) fail("render: the transfer function has no {}", name);
  double before = -HUGE_VAL;
  for (const auto& point : points) {
    check_finite("render", "a transfer function's value", point.value);
    if (point.value < before) {
      fail("render: the values of the transfer function's {} fall from {} to {}", name, before,
           point.value);
    }
    before = point.value;
  }
}

void check_transfer(const TransferFunction& transfer) {
  check_curve(transfer.opacity, "opacity");
  check_curve(transfer.colours, "colours");
  check_positive("render", "a transfer function's thickness", transfer.thickness);
  const auto check_share = [](double share, std::string_view name) {
    if (!(share >= 0 && share <= 1)) fail("render: {} must be from 0 to 1, not {}", name, share);
  };
  for (const OpacityPoint& point : transfer.opacity) check_share(point.opacity, "an opacity");
  for (const ColourPoint& point : transfer.colours) {
    for (const double part : point.colour) check_share(part, "each part of a colour");
  }
}

/// At a jump, the value after it.
template <class Points, class Height>
double curve_at(const Points& points, double value, const Height& height) {
  const auto next = std::ranges::upper_bound(points, value, {}, &Points::value_type::value);
  if (next == points.begin()) return height(*next);
  const auto& last = *std::prev(next);
  if (next == points.end()) return height(last);
  return std::lerp(height(last), height(*next), (value - last.value) / (next->value - last.value));
}

Tint tint_at(const TransferFunction& transfer, double value, double unit) {
  Colour colour{};
  for (std::size_t i = 0; i < colour.size(); ++i) {
    colour[i] = curve_at(transfer.colours, value, [&](const auto& at) { return at.colour[i]; });
  }
  const double opacity =
      curve_at(transfer.opacity, value, [](const auto& at) { return at.opacity; });
  const double depth = std::min(-std::log1p(-opacity) * unit / transfer.thickness, densest);
  return {vec_of(colour), static_cast<float>(depth)};
}

/// Beyond these values the transfer function is level or clear.
std::pair<double, double> varying_range(const TransferFunction& transfer) {
  const std::vector<OpacityPoint>& points = transfer.opacity;
  const auto shows = [](const OpacityPoint& point) { return point.opacity > 0; };
  const auto first = std::ranges::find_if(points, shows);
  const auto last = std::find_if(points.rbegin(), points.rend(), shows);
  return {first == points.begin() ? std::min(first->value, transfer.colours.front().value)
                                  : std::prev(first)->value,
          last == points.rbegin() ? std::max(last->value, transfer.colours.back().value)
                                  : std::prev(last)->value};
}

std::vector<Sums> running_sums(const std::vector<Tint>& tints, double depth_unit) {
  std::vector<Sums> table(1);
  table.reserve(tints.size() + 1);
  std::array<double, 4> sums{};
  const auto add = [&](std::size_t i, double more) {
    return static_cast<int>(std::lround(sums[i] += more / depth_unit));
  };
  for (const auto& [colour, depth] : tints) {
    table.push_back({add(0, depth * colour.x), add(1, depth * colour.y), add(2, depth * colour.z),
                     add(3, depth)});
  }
  return table;
}

}  // namespace

Appearance composited(const TransferFunction& transfer, double least, double most, double unit) {
  check_transfer(transfer);
  // The first and the last bin are centred on the range's ends: a background that lies just where
  // the opacity starts to rise stays clear.
  const auto [from, to] = varying_range(transfer);
  const float lower = tamed(std::clamp(from, least, most));
  const float upper = tamed(std::clamp(to, least, most));
  const double range = upper - lower > 1e-30F ? upper - lower : 1e-6 * std::abs(lower) + 1e-20;
  const double bin = range / (table_bins - 1);
  std::vector<Tint> tints(table_bins);
  for (int i = 0; i < table_bins; ++i) tints[i] = tint_at(transfer, lower + i * bin, unit);

  Look look{};
  look.origin = lower;
  look.scale = static_cast<float>(1 / bin);
  look.below = tint_at(transfer, std::nextafter(lower, -endless), unit);
  look.above = tint_at(transfer, std::nextafter(tamed(lower + range), endless), unit);
  const float deepest = std::max({std::ranges::max(tints, {}, &Tint::depth).depth, look.below.depth,
                                  look.above.depth, 1e-20F});
  look.depth_unit = static_cast<float>(deepest / (bin_count_limit - 1.0));
  look.below.depth = std::round(look.below.depth / look.depth_unit);
  look.above.depth = std::round(look.above.depth / look.depth_unit);
  std::vector<Sums> table = running_sums(tints, look.depth_unit);

  // A bin reaches half its width to each side.
  const auto edge = [&](auto entry) {
    return tamed(lower + (static_cast<double>(entry - table.begin()) - 0.5) * bin);
  };
  const float first = edge(std::ranges::upper_bound(table, 0, {}, &Sums::depth) - 1);
  const float last = edge(std::ranges::lower_bound(table, table.back().depth, {}, &Sums::depth));
  look.least = look.below.depth > 0 ? -endless : std::nextafter(first, -endless);
  look.most = look.above.depth > 0 ? endless : std::nextafter(last, endless);
  look.flat = static_cast<float>(range / 100);
  return {RenderMode::composite, look, std::move(table)};
}

Appearance projected(double black, double white) {
  check_finite("render", "the window's lower end", black);
  check_finite("render", "the window's upper end", white);
  Look look{};
  look.origin = tamed(black);
  look.most = tamed(white);
  if (!(look.most - look.origin > 1e-36F))
    fail("render: the window {} to {} is empty", black, white);
  look.scale = 1 / (look.most - look.origin);
  return {RenderMode::mip, look};
}

Appearance surface_at(double level) {
  check_finite("render", "level", level);
  Look look{};
  // Not subnormal, which some devices take for 0.
  look.least = std::nextafter(tamed(level), -endless) - std::numeric_limits<float>::min();
  constexpr std::uint32_t ivory = 0xEDDEC7;
  return {RenderMode::iso, look, {paint_of(ivory)}};
}

Appearance label_surfaces() {
  Appearance appearance = surface_at(0.5);
  appearance.look.is_labelled = 1;
  appearance.table.clear();
  std::ranges::transform(label_palette(), std::back_inserter(appearance.table), paint_of);
  return appearance;
}

// All codes are near 1, so that a surface lies half way between voxels whatever the label.
Image label_codes(const Image& labels) {
  const Image whole = is_integer(labels.type()) ? labels : cast(labels, {PixelType::uint32});
  const PixelType real = exact_real(whole.type());
  Expression e;
  const auto with = [&](Opcode opcode, int term, double number) {
    return e.apply(opcode, term, e.constant(number, real));
  };
  const auto colours = static_cast<double>(label_palette().size());
  const int label = e.convert(e.voxel(whole), real);
  const int turns =
      e.apply(Opcode::truncate, with(Opcode::divide, with(Opcode::subtract, label, 0.5), colours));
  const int place = e.apply(Opcode::subtract, with(Opcode::subtract, label, 1),
                            with(Opcode::multiply, turns, colours));
  const int code = with(Opcode::add, with(Opcode::divide, place, table_bins), 1);
  e.convert(e.apply(Opcode::masked, code, with(Opcode::at_least, label, 0)), PixelType::float32);
  return e.image("render");
}

bool same_curves(const TransferFunction& a, const TransferFunction& b) {
  const auto same = [](const auto& one, const auto& other) {
    const auto& [value, height] = one;
    const auto& [other_value, other_height] = other;
    return value == other_value && height == other_height;
  };
  return a.thickness == b.thickness && std::ranges::equal(a.opacity, b.opacity, same) &&
         std::ranges::equal(a.colours, b.colours, same);
}

}  // namespace rays

std::span<const std::uint32_t, 12> label_palette() {
  static constexpr std::array<std::uint32_t, 12> palette{0xE8453C, 0x3CB44B, 0x4A7DF0, 0xFFD21F,
                                                         0x2FD0D8, 0xE24FD8, 0xFF8C2A, 0x9560E8,
                                                         0xB4E33D, 0xFFA8C0, 0x1F9E8E, 0xB07840};
  return palette;
}

}  // namespace voxlane
