#include "image_base.hpp"
#include "voxlane/itk/adapter.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::detail {

Image ItkJob::requested_input() const {
  need(from.dimension == 2 || to.requested.size[2] > 1, "the requested region is one slice");
  return part_of(input, from.buffered, to.requested);
}

Image ItkJob::padded(const Image& part, double value) const {
  if (from.buffered == from.largest) return part;
  const Index before = from.buffered.start - from.largest.start;
  const Index after = from.largest.size - from.buffered.size - before;
  return with_geometry(pad(part, {before, after, Border::constant, value}),
                       from.geometry_of(from.largest));
}

Image ItkJob::precise_input() const {
  const auto is_wide = [](PixelType type) {
    return size_of(type) >= 4 && type != PixelType::float32;
  };
  return is_wide(from.type) || is_wide(to.type) ? cast(input, {PixelType::float64}) : input;
}

Image ItkJob::spaced(const Image& image, bool uses_spacing) {
  return uses_spacing ? image : with_geometry(image, {.size = image.geometry().size});
}

void ItkJob::need_recursive(const PerAxis<double>& sigma) const {
  for (int axis = 0; axis < from.dimension; ++axis) {
    need(from.buffered.size[axis] >= 4, "an axis has fewer than four voxels");
    need(sigma.values[axis] >= from.at_index_0.spacing[axis] / 8, "sigma is under 1/8 of a voxel");
  }
}

}  // namespace voxlane::detail
