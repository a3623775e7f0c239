#include "voxlane/itk/image.hpp"

#include <fmt/format.h>

#include <cmath>

#include "image_base.hpp"

namespace voxlane::detail {
namespace {

std::shared_ptr<const void> voxels_of(const ItkLayout& layout) {
  const itk::LightObject::ConstPointer container = layout.container;
  return {layout.memory().data(), [container](const void* /*voxels*/) {}};
}

}  // namespace

ItkLayout::ItkLayout(const itk::DataObject& image, PixelType pixel_type) : type(pixel_type) {
  with_image_base(image, [&]<unsigned Dimension>(const itk::ImageBase<Dimension>& base) {
    dimension = Dimension;
    for (unsigned row = 0; row < Dimension; ++row) {
      at_index_0.spacing[row] = base.GetSpacing()[row];
      at_index_0.origin[row] = base.GetOrigin()[row];
      for (unsigned column = 0; column < Dimension; ++column) {
        at_index_0.direction[3 * row + column] = base.GetDirection()(row, column);
      }
    }
    largest = region_from(base.GetLargestPossibleRegion());
    requested = region_from(base.GetRequestedRegion());
    buffered = region_from(base.GetBufferedRegion());
    components = static_cast<int>(base.GetNumberOfComponentsPerPixel());
  });
}

Geometry ItkLayout::geometry_of(const Region& region) const {
  return {region.size, at_index_0.spacing, at_index_0.point_at(region.start), at_index_0.direction};
}

std::int64_t ItkLayout::bytes_in(const Region& region) const {
  return voxels_in(region) * components * size_of(type);
}

std::span<std::byte> ItkLayout::memory() const {
  if (bytes_in(buffered) == 0 || bytes_in(buffered) > std::ssize(contents)) {
    throw Error("the ITK image holds no voxels: it needs Update() or Allocate()");
  }
  return contents.first(bytes_in(buffered));
}

Image ItkLayout::share() const {
  return {voxels_of(*this), type, geometry_of(buffered), components};
}

Image ItkLayout::snapshot(const Context& context) const {
  const std::shared_ptr<const void> voxels = voxels_of(*this);
  const Image held = Image(voxels, type, geometry_of(buffered), components).evaluate(context);
  if (voxels.use_count() == 1) return held;
  // The device is the CPU, or has no room.
  const Context cpu({.device = "cpu", .threads = context.threads()});
  const std::shared_ptr<void> copy = cpu.allocate_pinned(held.byte_count());
  held.copy_to({static_cast<std::byte*>(copy.get()), memory().size()}, cpu);
  return {copy, type, held.geometry(), components};
}

void describe(itk::DataObject& itk_image, const Image& image) {
  const Geometry& grid = image.geometry();
  with_image_base(itk_image, [&]<unsigned Dimension>(itk::ImageBase<Dimension>& base) {
    const bool is_axial = std::hypot(grid.direction[6], grid.direction[7]) < 1e-6;
    if (Dimension == 2 && (grid.dimension() == 3 || !is_axial)) {
      throw Error(fmt::format("a 2D ITK image cannot hold {}: use a 3D one",
                              grid.dimension() == 3 ? "a volume" : "a slice that is not axial"));
    }
    base.SetNumberOfComponentsPerPixel(image.components());
    if (std::cmp_not_equal(base.GetNumberOfComponentsPerPixel(), image.components())) {
      throw Error(fmt::format("the image has {} components, and the ITK pixel {}",
                              image.components(), base.GetNumberOfComponentsPerPixel()));
    }
    typename itk::ImageBase<Dimension>::DirectionType direction;
    for (unsigned row = 0; row < Dimension; ++row) {
      std::copy_n(&grid.direction[std::size_t{3} * row], Dimension, direction[row]);
    }
    base.SetDirection(direction);
    base.SetSpacing(grid.spacing.data());
    base.SetOrigin(grid.origin.data());
    base.SetLargestPossibleRegion(region_for(base, {.size = grid.size}));
  });
}

}  // namespace voxlane::detail
