#pragma once

#include <itkImageBase.h>

#include "voxlane/ops.hpp"

namespace voxlane::detail {

/// Calls `body` with the image as an itk::ImageBase of its dimension.
template <class Body>
void with_image_base(const itk::DataObject& image, Body body) {
  auto& writable = const_cast<itk::DataObject&>(image);
  if (auto* flat = dynamic_cast<itk::ImageBase<2>*>(&writable)) return body(*flat);
  body(dynamic_cast<itk::ImageBase<3>&>(writable));
}

template <unsigned Dimension>
Region region_from(const itk::ImageRegion<Dimension>& region) {
  Region result{.size = {1, 1, 1}};
  for (unsigned axis = 0; axis < Dimension; ++axis) {
    result.start[axis] = region.GetIndex(axis);
    result.size[axis] = static_cast<std::int64_t>(region.GetSize(axis));
  }
  return result;
}

template <unsigned Dimension>
itk::ImageRegion<Dimension> region_for(const itk::ImageBase<Dimension>& /*image*/,
                                       const Region& region) {
  itk::ImageRegion<Dimension> result;
  for (unsigned axis = 0; axis < Dimension; ++axis) {
    result.SetIndex(axis, region.start[axis]);
    result.SetSize(axis, region.size[axis]);
  }
  return result;
}

inline std::int64_t voxels_in(const Region& region) {
  return region.size[0] * region.size[1] * region.size[2];
}

inline Index operator-(const Index& a, const Index& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

/// The voxels in `part` of an image that covers `whole`.
inline Image part_of(const Image& image, const Region& whole, const Region& part) {
  return part == whole ? image : crop(image, {part.start - whole.start, part.size});
}

}  // namespace voxlane::detail
