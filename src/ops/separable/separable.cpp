#include "ops/separable/separable.hpp"

#include <numeric>

#include "core/border.hpp"
#include "core/types.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/separable/unfused_sum.hpp"
#include "ops/stencil.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

/// Beyond this, rounding in a float32 sum nears 1e-5 of the result.
constexpr int64_t max_float32_radius = 256;

/// Adds taps that reach further than the axis is long to nearer ones that always read the same
/// voxel, so that a voxel's cost stops growing with the radius.
Taps fold(const Taps& taps, Border border, int64_t extent) {
  const int64_t radius = std::ssize(taps) / 2;
  const int64_t reach = border == Border::reflect ? extent : extent - 1;
  if (radius <= reach) return taps;

  const int64_t period = border_period(border, extent);
  Taps folded(2 * reach + 1);
  for (int64_t offset = -radius; offset <= radius; ++offset) {
    int64_t nearer = std::clamp(offset, -reach, reach);
    if (nearer != offset && border == Border::constant) continue;
    if (nearer != offset && border != Border::nearest) {
      nearer = border_index(Border::wrap, offset + reach, period) - reach;
    }
    folded[nearer + reach] += taps[offset + radius];
  }
  return folded;
}

/// If the taps sum to 1, moves two by a rounding error until they do so as the kernels add
/// them. The inside of a smoothed mask is then exactly 1, and passes a threshold at 1.
template <class Real>
void keep_unit_sum(Taps& taps) {
  if (std::abs(std::accumulate(taps.begin(), taps.end(), -1.0)) > 1e-12) return;
  const auto sum_of_first = [&](std::size_t count) {
    Real sum = 0;
    for (std::size_t i = 0; i < count; ++i) sum += static_cast<Real>(taps[i]);
    return sum;
  };
  double& centre = taps[taps.size() / 2];
  for (int move = 0; move < 4; ++move) {
    const Real excess = sum_of_first(taps.size()) - 1;
    if (move == 0 || excess > 0) centre = static_cast<Real>(centre) - excess;
  }
  // Ties can make the sum step over 1. The last tap settles it from below, and so stays positive.
  if (sum_of_first(taps.size()) < 1) taps.back() = 1 - sum_of_first(taps.size() - 1);
}

}  // namespace

Box SeparablePass::input_box(int /*input*/, const Box& output, const Index& extent) const {
  return stencil_box(output, radius(), border_, extent);
}

Image separable_filter(std::string_view name, const Image& image, Filters filters, Border border) {
  const PixelType real = filter_real(image.type());
  if (image.geometry().dimension() == 2) filters[2] = {};

  Image result = image;
  const auto add_pass = [&](Filters pass, PixelType type) {
    for (AxisFilter& filter : pass) {
      with_real(type, [&]<class Real>(Real) { keep_unit_sum<Real>(filter.taps); });
    }
    const Index radius{pass[0].radius(), pass[1].radius(), pass[2].radius()};
    result = stencil(result, radius, border, [&](const Image& input, Border rule) {
      return Node::computing(name, Format::like(input, type),
                             std::make_unique<SeparablePass>(pass, rule), {input});
    });
  };
  bool passed = false;
  for (int axis = 0; axis < 3; ++axis) {
    filters[axis].taps = fold(filters[axis].taps, border, image.geometry().size[axis]);
    if (filters[axis].radius() <= SeparablePass::max_short_radius) continue;
    Filters alone;
    std::swap(alone[axis], filters[axis]);
    add_pass(alone, alone[axis].radius() > max_float32_radius ? PixelType::float64 : real);
    passed = true;
  }
  if (!passed || filters != Filters{} || result.type() != real) add_pass(filters, real);
  return result;
}

Image convolve_separable(const Image& image, const ConvolveSeparableOptions& options) {
  constexpr std::string_view name = "convolve_separable";
  std::array<Taps, 3> taps{options.x, options.y, options.z};
  if (std::ranges::all_of(taps, &Taps::empty)) fail("{}: give weights for x, y or z", name);
  if (image.geometry().dimension() == 2 && !options.z.empty()) {
    fail("{}: a 2D image takes no weights for z", name);
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (taps[axis].empty()) taps[axis] = {1};
    if (taps[axis].size() % 2 == 0) {
      fail("{}: {} has {} weights, and only an odd number has a centre", name, axis_names[axis],
           taps[axis].size());
    }
    for (const double weight : taps[axis]) check_finite(name, axis_names[axis], weight);
    std::ranges::reverse(taps[axis]);
  }
  if (!options.truncate_to) {
    return separable_filter(name, image, {{{taps[0]}, {taps[1]}, {taps[2]}}}, options.border);
  }
  const CastOptions truncation{*options.truncate_to, true};
  if (!is_integer(truncation.type)) {
    fail("{}: truncate_to takes an integer type, not {}", name, name_of(truncation.type));
  }
  Image result = image;
  for (const int axis : {2, 1, 0}) {
    if (taps[axis] == Taps{1}) continue;
    result = cast(unfused_sum(name, result, axis, taps[axis], options.border), truncation);
  }
  return cast(result, truncation);
}

namespace {

using Options = ConvolveSeparableOptions;

const TableEntry convolve_separable_entry{
    {"convolve_separable", "Convolve with one list of weights for each axis",
     "A true convolution, as SciPy's `convolve1d`: x=1,0,-1 gives the next voxel minus the "
     "previous one. Each list has an odd length; an axis without one is left alone. NaN and "
     "infinities spread as far as the kernel."},
    convolve_separable,
    {{"x", &Options::x, "", "weights along x"},
     {"y", &Options::y, "", "weights along y"},
     {"z", &Options::z, "", "weights along z"},
     border_key<Options>(),
     {"truncate_to", &Options::truncate_to, "",
      "as in ITK, z, y and x are each summed in float64 and truncated to this integer type"}}};

}  // namespace
}  // namespace voxlane
