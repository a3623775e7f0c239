// cast, threshold, clamp and rescale.

#include <cmath>
#include <limits>

#include "core/types.hpp"
#include "ops/arguments.hpp"
#include "ops/expression.hpp"
#include "ops/summary/summary.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// For an integer type, the outermost integers within the bounds, which float32 cannot blur.
std::pair<double, double> checked_bounds(std::string_view name, const Bounds& bounds,
                                         PixelType type) {
  check_bounds(name, bounds.lower, bounds.upper);
  const double lower = bounds.lower.value_or(-infinity);
  const double upper = bounds.upper.value_or(infinity);
  // A huge number is a common way to say "no bound".
  const double most = limits_of(exact_real(type)).second;
  const double low = std::isinf(lower) ? lower : std::max(lower, -most);
  const double high = std::isinf(upper) ? upper : std::min(upper, most);
  if (!is_integer(type)) return {low, high};
  return {std::ceil(low), std::floor(high)};
}

}  // namespace

Image cast(const Image& image, const CastOptions& options) {
  if (options.type == image.type()) return image;
  Expression e;
  int value = e.voxel(image);
  if (options.truncate && is_integer(options.type) && !is_integer(image.type())) {
    value = e.apply(Opcode::truncate, value);
  }
  e.convert(value, options.type);
  return e.image("cast");
}

Image threshold(const Image& image, const Bounds& bounds) {
  const auto [lower, upper] = checked_bounds("threshold", bounds, image.type());
  const PixelType real = exact_real(image.type());
  Expression e;
  const int value = e.convert(e.voxel(image), real);
  const auto above = [&, bound = lower] {
    return e.apply(Opcode::greater_equal, value, e.constant(bound, real));
  };
  const auto below = [&, bound = upper] {
    return e.apply(Opcode::less_equal, value, e.constant(bound, real));
  };
  int inside = bounds.lower ? above() : below();
  if (bounds.lower && bounds.upper) inside = e.apply(Opcode::multiply, inside, below());
  e.convert(inside, PixelType::uint8);
  return e.image("threshold");
}

Image clamp(const Image& image, const Bounds& bounds) {
  const PixelType type = image.type();
  auto [lower, upper] = checked_bounds("clamp", bounds, type);
  if (is_integer(type)) {
    lower = std::max(lower, limits_of(type).first);
    upper = std::min(upper, limits_of(type).second);
    if (lower > upper) fail("clamp: no {} lies within these bounds; cast first", name_of(type));
  }
  Expression e;
  const int value = e.voxel(image);
  const int raised = e.apply(Opcode::at_least, value, e.constant(lower, type));
  e.apply(Opcode::at_most, raised, e.constant(upper, type));
  return e.image("clamp");
}

Image rescale(const Image& image, const RescaleOptions& options) {
  check_finite("rescale", "lower", options.lower);
  check_finite("rescale", "upper", options.upper);
  check_finite("rescale", "from_lower", options.from_lower.value_or(0));
  check_finite("rescale", "from_upper", options.from_upper.value_or(0));
  if (options.from_lower.value_or(-infinity) >= options.from_upper.value_or(infinity)) {
    fail("rescale: from_lower must be below from_upper");
  }
  const PixelType real = exact_real(image.type());
  const Image range = finite_range(image);
  Expression e;
  const auto number = [&](double value) { return e.constant(value, real); };
  // Halved, so that the difference of two finite values is finite.
  const auto half = [&](int term) { return e.apply(Opcode::multiply, term, number(0.5)); };
  const int value = half(e.convert(e.voxel(image), real));
  const int low = half(options.from_lower ? number(*options.from_lower) : e.uniform(range, 0));
  const int high = half(options.from_upper ? number(*options.from_upper) : e.uniform(range, 1));

  // A constant image has no span, and goes to `lower`.
  const double tiny =
      with_real(real, []<class T>(T) -> double { return std::numeric_limits<T>::min(); });
  const int difference = e.apply(Opcode::subtract, high, low);
  const int span = e.apply(Opcode::at_least, difference, number(tiny));
  int share = e.apply(Opcode::divide, e.apply(Opcode::subtract, value, low), span);
  share = e.apply(Opcode::at_least, share, number(0));
  share = e.apply(Opcode::at_most, share, number(1));
  if (options.from_upper && !options.from_lower) {
    // The whole image may lie above the bound, which leaves no span either.
    share = e.apply(Opcode::at_least, share, e.apply(Opcode::greater_equal, value, high));
  }

  // In this form both ends come out exactly.
  const int rest = e.apply(Opcode::subtract, number(1), share);
  const int of_lower = e.apply(Opcode::multiply, rest, number(options.lower));
  e.apply(Opcode::add, of_lower, e.apply(Opcode::multiply, share, number(options.upper)));
  return e.image("rescale");
}

namespace {

const TableEntry cast_entry{
    {"cast", "Change the pixel type",
     "To an integer type it rounds to nearest (halves to even), saturates, infinities too, and "
     "turns NaN into 0. ITK's CastImageFilter truncates and wraps instead."},
    cast,
    {{"type", &CastOptions::type, "", "the new type"},
     {"truncate", &CastOptions::truncate, "", "round towards zero"}}};

const TableEntry threshold_entry{{"threshold", "A 0/1 uint8 mask of the voxels within bounds",
                                  "Both bounds are inclusive, and one may be left out. Infinities "
                                  "compare as numbers, and NaN gives 0."},
                                 threshold,
                                 {{"lower", &Bounds::lower, "", "the lowest value inside"},
                                  {"upper", &Bounds::upper, "", "the highest value inside"}}};

const TableEntry clamp_entry{
    {"clamp", "Move values outside bounds onto them",
     "Keeps the type. One bound may be left out. NaN stays NaN, and infinities are moved too."},
    clamp,
    {{"lower", &Bounds::lower, "", "the lowest value of the result"},
     {"upper", &Bounds::upper, "", "the highest value of the result"}}};

const TableEntry rescale_entry{
    {"rescale", "Map a range of values onto another, linearly",
     "As ITK's RescaleIntensityImageFilter or, with from_lower and from_upper, its "
     "IntensityWindowingImageFilter. The result has the type that arithmetic gives. A constant "
     "image goes to `lower`; all components share one range. NaN stays NaN, and infinities go to "
     "`lower` and `upper`."},
    rescale,
    {{"lower", &RescaleOptions::lower, "", "where from_lower and all below it go"},
     {"upper", &RescaleOptions::upper, "", "where from_upper and all above it go"},
     {"from_lower", &RescaleOptions::from_lower, "", "by default the smallest finite value"},
     {"from_upper", &RescaleOptions::from_upper, "", "by default the largest finite value"}}};

}  // namespace
}  // namespace voxlane
