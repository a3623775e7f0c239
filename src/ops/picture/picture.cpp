#include <cmath>

#include "core/grid.hpp"
#include "ops/arguments.hpp"
#include "ops/gather/gather.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

/// The LPS directions that point right and down on the screen.
std::array<Point, 2> screen_axes(const Geometry& geometry) {
  const auto normal_along = [&](int row) { return std::abs(geometry.direction[3 * row + 2]); };
  if (normal_along(2) >= std::max(normal_along(0), normal_along(1))) {
    return {{{1, 0, 0}, {0, 1, 0}}};  // axial, seen from the feet
  }
  if (normal_along(1) >= normal_along(0))
    return {{{1, 0, 0}, {0, 0, -1}}};  // coronal, from the front
  return {{{0, 1, 0}, {0, 0, -1}}};    // sagittal, from the left
}

double along(const Geometry& geometry, int axis, const Point& direction) {
  double product = 0;
  for (int row = 0; row < 3; ++row) product += geometry.direction[3 * row + axis] * direction[row];
  return product;
}

/// Turns and flips the image to face the screen, and repeats the pixels of its coarser axis.
Selection upright(const Geometry& geometry) {
  const auto screen = screen_axes(geometry);
  const auto fit = [&](int right, int down) {
    return std::abs(along(geometry, right, screen[0])) + std::abs(along(geometry, down, screen[1]));
  };
  const std::array order = fit(0, 1) >= fit(1, 0) ? std::array{0, 1, 2} : std::array{1, 0, 2};
  const double pixel = std::min(geometry.spacing[0], geometry.spacing[1]);

  Selection selection{permute_axes(geometry, order)};
  Geometry& shown = selection.geometry;
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t extent = shown.size[axis];
    const double length = static_cast<double>(extent) * shown.spacing[axis];
    const int64_t size = std::llround(std::min(length / pixel, 2.0 * max_axis_size));
    const double spacing = length / static_cast<double>(size);
    const bool flips = along(shown, axis, screen[axis]) < 0;
    selection.sources[axis] = {order[axis], [=](int64_t i) {
                                 return (2 * (flips ? size - 1 - i : i) + 1) * extent / (2 * size);
                               }};
    // From the old first pixel's centre to the new one's.
    const double shift = (flips ? length - spacing / 2 : spacing / 2) - shown.spacing[axis] / 2;
    for (int row = 0; row < 3; ++row) {
      shown.origin[row] += shown.direction[3 * row + axis] * shift;
      if (flips) shown.direction[3 * row + axis] *= -1;
    }
    shown.size[axis] = size;
    shown.spacing[axis] = spacing;
  }
  return selection;
}

}  // namespace

Image picture(const Image& image, const Bounds& window) {
  if (image.geometry().dimension() != 2) {
    fail("picture: the image is 3D; take a `slice` or a `max_projection` first");
  }
  check_finite("picture", "lower", window.lower.value_or(0));
  check_finite("picture", "upper", window.upper.value_or(0));
  if (window.lower && window.upper && *window.lower >= *window.upper) {
    fail("picture: lower={} is not below upper={}", *window.lower, *window.upper);
  }
  const Image grey = rescale(image, {0, 255, window.lower, window.upper});
  return gather("picture", cast(grey, {PixelType::uint8}), upright(image.geometry()));
}

namespace {

const TableEntry picture_entry{
    {"picture", "Make a 2D image ready for PNG: upright, with square pixels, in uint8",
     "It is hung as a radiologist would: the patient's left on the right, the head or the front at "
     "the top, and a sagittal slice facing left. Pixels are repeated, not interpolated. NaN and "
     "minus infinity are black, and infinity is white."},
    picture,
    {{"lower", &Bounds::lower, "", "the value shown black; by default the smallest"},
     {"upper", &Bounds::upper, "", "the value shown white; by default the largest"}}};

}  // namespace
}  // namespace voxlane
