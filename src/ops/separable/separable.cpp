#include "ops/separable/separable.hpp"

#include "core/border.hpp"
#include "core/types.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

/// Adds taps that reach further than the axis is long to nearer ones that always read the same
/// voxel, so that a voxel's cost stops growing with the radius.
Taps fold(const Taps& taps, Border border, int64_t extent) {
  const int64_t radius = std::ssize(taps) / 2;
  const int64_t reach = border == Border::reflect ? extent : extent - 1;
  if (radius <= reach) return taps;

  int64_t period = extent;
  if (border == Border::reflect) period = 2 * extent;
  if (border == Border::mirror) period = std::max<int64_t>(2 * extent - 2, 1);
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

}  // namespace

Box SeparablePass::input_box(int /*input*/, const Box& output, const Index& extent) const {
  return stencil_box(output, radius(), border_, extent);
}

Image separable_filter(std::string_view name, const Image& image, std::array<Taps, 3> taps,
                       Border border) {
  const Format format = Format::like(image, filter_real(image.type()));
  const Taps identity{1};
  if (image.geometry().dimension() == 2) taps[2] = identity;

  Image result = image;
  const auto add_pass = [&](const std::array<Taps, 3>& pass) {
    result = Node::computing(name, format, std::make_unique<SeparablePass>(pass, border), {result});
  };
  bool passed = false;
  for (int axis = 0; axis < 3; ++axis) {
    taps[axis] = fold(taps[axis], border, image.geometry().size[axis]);
    if (std::ssize(taps[axis]) / 2 <= SeparablePass::max_short_radius) continue;
    std::array<Taps, 3> alone{identity, identity, identity};
    std::swap(alone[axis], taps[axis]);
    add_pass(alone);
    passed = true;
  }
  if (!passed || std::ranges::count(taps, identity) < 3) add_pass(taps);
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
  return separable_filter(name, image, taps, options.border);
}

namespace {

using Options = ConvolveSeparableOptions;

const TableEntry entry{{"convolve_separable", "Convolve with one list of weights for each axis",
                        "A true convolution, as SciPy's `convolve1d`: x=1,0,-1 gives the next "
                        "voxel minus the previous "
                        "one. Each list has an odd length; an axis without one is left alone."},
                       convolve_separable,
                       {{"x", &Options::x, "", "weights along x"},
                        {"y", &Options::y, "", "weights along y"},
                        {"z", &Options::z, "", "weights along z"},
                        border_key<Options>()}};

}  // namespace
}  // namespace voxlane
