#pragma once

// itk::Image and itk::VectorImage, in 2D and 3D, to and from voxlane::Image. Each throws Error.

#if __cplusplus < 202002L
#error "voxlane's ITK classes need C++20: link voxlane::voxlane too"
#endif

#include <itkImage.h>

#include "voxlane/error.hpp"
#include "voxlane/image.hpp"

namespace voxlane {
namespace detail {

/// An ITK image without its C++ type.
struct VOXLANE_API ItkLayout {
  ItkLayout(const itk::DataObject& image, PixelType pixel_type);

  Geometry geometry_of(const Region& region) const;
  std::int64_t bytes_in(const Region& region) const;

  /// The buffered region.
  Image share() const;
  Image snapshot(const Context& context) const;
  std::span<std::byte> memory() const;

  int dimension = 0;
  Geometry at_index_0;
  Region largest;
  Region requested;
  Region buffered;
  PixelType type;
  int components = 1;

  const itk::LightObject* container = nullptr;
  std::span<std::byte> contents;
  /// Whether the memory can be reached other than through this image.
  bool is_shared = false;
};

template <class ItkImage>
ItkLayout layout_of(const ItkImage& image) {
  static_assert(ItkImage::ImageDimension == 2 || ItkImage::ImageDimension == 3);
  using Value = typename itk::NumericTraits<typename ItkImage::PixelType>::ValueType;
  using Char = std::conditional_t<std::is_signed_v<char>, std::int8_t, std::uint8_t>;
  ItkLayout layout(image,
                   pixel_type_of<std::conditional_t<std::is_same_v<Value, char>, Char, Value>>());
  if (auto* container = const_cast<ItkImage&>(image).GetPixelContainer()) {
    layout.container = container;
    layout.contents =
        std::as_writable_bytes(std::span(container->GetBufferPointer(), container->Size()));
    layout.is_shared = container->GetReferenceCount() > 1 || !container->GetContainerManageMemory();
  }
  return layout;
}

/// Gives `itk_image`, whose first index becomes 0, the grid and the components of `image`.
VOXLANE_API void describe(itk::DataObject& itk_image, const Image& image);

}  // namespace detail

/// The buffered region as it is now, held on the context's device. ITK may go on to change it.
template <class ItkImage>
Image from_itk(const ItkImage& image, const Context& context = {}) {
  return detail::layout_of(image).snapshot(context);
}

/// The buffered region without a copy. While the result or an image made from it lives, the ITK
/// image may be dropped, but must not be written to or updated.
template <class ItkImage>
Image share_itk(const ItkImage& image) {
  return detail::layout_of(image).share();
}

/// Computes `image` straight into a new ITK image, which must have its pixel type: `cast` converts.
template <class ItkImage>
typename ItkImage::Pointer to_itk(const Image& image, const Context& context = {}) {
  const auto result = ItkImage::New();
  if (const PixelType type = detail::layout_of(*result).type; type != image.type()) {
    throw Error("to_itk: the image is " + std::string(name_of(image.type())) + ", and not " +
                std::string(name_of(type)));
  }
  detail::describe(*result, image);
  result->SetRegions(result->GetLargestPossibleRegion());
  result->Allocate();
  image.copy_to(detail::layout_of(*result).memory(), context);
  return result;
}

}  // namespace voxlane
