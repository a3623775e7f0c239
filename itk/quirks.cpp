// Where an ITK filter is more than one of voxlane's operations.

#include <algorithm>

#include "image_base.hpp"
#include "voxlane/itk/morphology.hpp"
#include "voxlane/itk/resample.hpp"
#include "voxlane/itk/smoothing.hpp"

namespace voxlane::detail {

Image exact_mean(const ItkJob& job, const PerAxis<int>& radius) {
  std::array<std::vector<double>, 3> ones;
  double count = 1;
  for (int axis = 0; axis < job.from.dimension; ++axis) {
    need(radius.values[axis] >= 0 && radius.values[axis] < 1 << 20, "the radius is too large");
    ones[axis].assign(2 * radius.values[axis] + 1, 1);
    count *= static_cast<double>(ones[axis].size());
  }
  const bool fits_float32 =
      std::ldexp(count, 8 * static_cast<int>(size_of(job.from.type))) <= 0x1p24;
  const Image input = fits_float32 ? job.input : cast(job.input, {PixelType::float64});
  return convolve_separable(input, {ones[0], ones[1], ones[2]}) / count;
}

MorphologyOptions ball_or_box(const PerAxis<int>& radius, const std::vector<double>& weights) {
  if (std::ranges::all_of(weights, [](double weight) { return weight > 0; })) {
    return {radius, Shape::box};
  }
  for (std::int64_t i = 0; i < std::ssize(weights); ++i) {
    double distance = 0;
    std::int64_t rest = i;
    for (const int reach : radius.values) {
      distance += std::pow(static_cast<double>(rest % (2 * reach + 1) - reach) / (reach + 0.5), 2);
      rest /= 2 * reach + 1;
    }
    need((weights[i] > 0) == (distance <= 1), "its kernel is neither a ball nor a box");
  }
  return {radius, Shape::ball};
}

Image with_surround(decltype(dilate)* operation, const Image& mask, const MorphologyOptions& shape,
                    bool beyond) {
  const auto [x, y, z] = shape.radius.values;
  const auto apply = [&, is_wide_sphere = shape.shape == Shape::ball && x > 12 && x == y && x == z,
                      reach = x + 0.5](const Image& image) {
    if (!is_wide_sphere) return operation(image, shape);
    // A distance map costs the same at any radius.
    const Image voxels = ItkJob::spaced(image, false);
    const Image result =
        operation == erode ? distance(voxels == 0) > reach : distance(voxels) < reach;
    return with_geometry(result, image.geometry());
  };
  if (beyond == (operation == erode)) return apply(mask);
  const Index margin{x, y, z};
  const Image padded = pad(mask, {margin, margin, Border::constant, beyond ? 1 : 0});
  return crop(apply(padded != 0), {margin, mask.geometry().size});
}

Image resampled(const ItkJob& job, ResampleOptions options) {
  for (int axis = 0; axis < job.from.dimension; ++axis) {
    need(options.interpolation != Interpolation::cubic || job.from.buffered.size[axis] > 2,
         "an axis has fewer than three voxels");
  }
  // Between the whole grids, so that a part has the samples that the whole has.
  options.like = job.to.geometry_of(job.to.largest);
  Image input = options.interpolation == Interpolation::nearest
                    ? cast(job.input, {job.to.type, true})
                    : job.precise_input();
  // The padding has the default value, which the input's type may not hold.
  if (job.from.buffered != job.from.largest && input.type() != job.to.type) input = input * 1;
  const Image whole = resample(job.padded(input, options.value), options);
  return part_of(whole, job.to.largest, job.to.requested);
}

}  // namespace voxlane::detail
