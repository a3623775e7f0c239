#include "voxlane/resample.hpp"

#include <cmath>
#include <numbers>

#include "ops/arguments.hpp"
#include "ops/displacement/grid_map.hpp"
#include "ops/resample/sample.hpp"
#include "ops/separable/separable.hpp"
#include "ops/text/table.hpp"

namespace voxlane {
namespace {

constexpr std::string_view resample_name = "resample";

Geometry grid_for(const Image& image, const ResampleOptions& options) {
  const Geometry old = options.like.value_or(image.geometry());
  check_geometry(resample_name, old, 1);
  Geometry grid = old;
  if (options.spacing)
    grid.spacing = per_axis(resample_name, "spacing", *options.spacing, old, 1e30);
  if (options.size) grid.size = per_axis(resample_name, "size", *options.size, old, max_axis_size);
  if (old.dimension() == 2) {
    if (options.size && options.size->count == 3 && grid.size[2] != 1) {
      fail("resample: a 2D image takes size=x,y; `like` can give it a 3D grid");
    }
    grid.size[2] = 1;
    grid.spacing[2] = old.spacing[2];
  }
  for (int axis = 0; axis < old.dimension(); ++axis) {
    check_positive(resample_name, "spacing", grid.spacing[axis]);
    check_positive(resample_name, "size", static_cast<double>(grid.size[axis]));
    const double view = static_cast<double>(old.size[axis]) * old.spacing[axis];
    if (options.size && !options.spacing && grid.size[axis] != old.size[axis]) {
      grid.spacing[axis] = view / static_cast<double>(grid.size[axis]);
    }
    if (options.spacing && !options.size) {
      grid.size[axis] =
          std::llround(std::clamp(view / grid.spacing[axis], 1.0, 2.0 * max_axis_size));
    }
    const auto middle = [&](const Geometry& of) {
      return static_cast<double>(of.size[axis] - 1) / 2 * of.spacing[axis];
    };
    for (int i = 0; i < 3; ++i)
      grid.origin[i] += old.direction[3 * i + axis] * (middle(old) - middle(grid));
  }
  return grid;
}

/// The coefficients whose cubic B-spline passes through the voxels. The usual recursion's response
/// falls by 0.27 a voxel, so a short separable filter has all of it that the type can hold.
Image spline_coefficients(const Image& image) {
  const double pole = std::numbers::sqrt3 - 2;
  const int radius = image.type() == PixelType::float64 ? 28 : SeparablePass::max_short_radius;
  AxisFilter filter{Taps(2 * radius + 1)};
  for (int i = -radius; i <= radius; ++i) {
    // The outermost taps take the rest of the series, so that all sum to 1.
    const double tail = std::abs(i) == radius ? 1 / (1 - pole) : 1;
    filter.taps[i + radius] = std::numbers::sqrt3 * std::pow(pole, std::abs(i)) * tail;
  }
  return separable_filter("spline prefilter", image, {filter, filter, filter}, Border::mirror);
}

}  // namespace

Image resample(const Image& image, const ResampleOptions& options) {
  const Geometry grid = grid_for(image, options);
  check_geometry(resample_name, grid, image.components());
  const Interpolation interpolation = options.interpolation;
  const PixelType type =
      interpolation == Interpolation::nearest ? image.type() : filter_real(image.type());
  check_holds(resample_name, "value", options.value, type);
  const Image source = interpolation == Interpolation::cubic ? spline_coefficients(image) : image;
  const GridMap map = map_of(resample_name, options.transform, grid);
  Sample op = sample_op(resample_name, image.geometry(), grid, map.linear, interpolation);
  if (image.geometry().dimension() == 2 && grid.dimension() == 2) {
    check_in_plane(resample_name, op, "image", image.geometry(), grid);
  }
  op.fill = options.value;
  return sample_along(resample_name, map, op, source, type);
}

template <>
struct Value<Interpolation> : Choice<Interpolation> {
  static std::vector<std::string_view> names() { return {"nearest", "linear", "cubic"}; }
};

namespace {

struct ResampleStep {
  std::optional<PerAxis<double>> spacing;
  std::optional<PerAxis<std::int64_t>> size;
  ImageSource like;
  TransformSource transform;
  std::vector<double> matrix;
  Interpolation interpolation = ResampleOptions{}.interpolation;
  double value = ResampleOptions{}.value;
};

/// Rows of a matrix, each followed by its translation.
Transform affine_of(const std::vector<double>& numbers) {
  if (numbers.size() != 6 && numbers.size() != 12) {
    fail("resample: matrix has 12 numbers, or 6 in 2D, and not {}", numbers.size());
  }
  const std::size_t side = numbers.size() == 12 ? 3 : 2;
  Matrix matrix = identity_matrix;
  Point translation{};
  for (std::size_t row = 0; row < side; ++row) {
    std::copy_n(&numbers[row * (side + 1)], side, &matrix[3 * row]);
    translation[row] = numbers[row * (side + 1) + side];
  }
  return Transform::affine(matrix, translation);
}

Image resample_step(const Image& image, const ResampleStep& step) {
  if (step.transform && !step.matrix.empty()) fail("resample: give transform or matrix, not both");
  ResampleOptions options{step.spacing, step.size, {}, {}, step.interpolation, step.value};
  if (step.like) options.like = step.like().geometry();
  if (step.transform) options.transform = step.transform();
  if (!step.matrix.empty()) options.transform = affine_of(step.matrix);
  return resample(image, options);
}

const TableEntry resample_entry{
    {"resample", "Put the image on another grid, through a transform",
     "As ITK's ResampleImageFilter. The grid is that of `like`, or else the image's own; `spacing` "
     "and `size` change it about its centre, and one alone keeps the field of view. A transform "
     "takes points of the result to points of the image. `nearest` keeps the type; the others give "
     "a real one, where ITK truncates to the input's. It does not smooth: `shrink` does. A 2D "
     "result of a 2D image must lie in its plane. Three results that ITK leaves to chance differ. "
     "Halfway between two voxels of an oblique or transposed grid, rounding decides which is "
     "`nearest`, and may decide otherwise than there. A B-spline transform always moves the voxels "
     "on its domain's faces. `cubic` mirrors an axis of two voxels as SciPy does, where ITK reads "
     "beyond it. NaN and infinities spoil each voxel that is interpolated from them, even with a "
     "weight of 0: with `cubic`, as far as the prefilter's taps, and not the whole image."},
    resample_step,
    {{"spacing", &ResampleStep::spacing, "mm", "of the result"},
     {"size", &ResampleStep::size, "voxels", "of the result"},
     {"like", &ResampleStep::like, "", "an image whose grid the result gets"},
     {"transform", &ResampleStep::transform, "",
      "ITK's .h5, .tfm, .txt or .mat (linear, B-spline, field or a chain), or an image of LPS "
      "displacements"},
     {"matrix", &ResampleStep::matrix, "LPS mm",
      "or an affine transform, row by row with the translation last: 12 numbers, or 6 for L and P"},
     {"interpolation", &ResampleStep::interpolation, "", "cubic is the B-spline of order 3"},
     {"value", &ResampleStep::value, "", "stands beyond the image"}}};

}  // namespace
}  // namespace voxlane
