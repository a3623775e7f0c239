#include "raster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <new>
#include <utility>

#include "refuse.hpp"

namespace voxlane::io {
namespace {

constexpr std::align_val_t cache_line{64};

constexpr std::array<std::pair<PixelType, ValueType>, 8> pixel_types{{
    {PixelType::uint8, value_type_of<std::uint8_t>()},
    {PixelType::int8, value_type_of<std::int8_t>()},
    {PixelType::uint16, value_type_of<std::uint16_t>()},
    {PixelType::int16, value_type_of<std::int16_t>()},
    {PixelType::uint32, value_type_of<std::uint32_t>()},
    {PixelType::int32, value_type_of<std::int32_t>()},
    {PixelType::float32, value_type_of<float>()},
    {PixelType::float64, value_type_of<double>()},
}};

/// The steps count values.
void copy_values(ValueType type, std::size_t count, const std::byte* from, std::size_t from_step,
                 std::byte* to, std::size_t to_step) {
  with_type(type, [=]<class T>(T) {
    for (std::size_t i = 0; i < count; ++i)
      std::memcpy(to + i * to_step * sizeof(T), from + i * from_step * sizeof(T), sizeof(T));
  });
}

}  // namespace

ValueType value_type_for(PixelType type) {
  for (const auto& [pixel_type, value_type] : pixel_types)
    if (pixel_type == type) return value_type;
  refuse("{} is not a pixel type", static_cast<int>(type));
}

std::int64_t product_of(std::initializer_list<std::int64_t> extents) {
  std::int64_t product = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 1 || product > std::numeric_limits<std::int64_t>::max() / extent)
      refuse("its header gives an impossible size, {}", fmt::join(extents, "x"));
    product *= extent;
  }
  return product;
}

PixelType pixel_type_for(ValueType type) {
  for (const auto& [pixel_type, value_type] : pixel_types)
    if (value_type == type) return pixel_type;
  refuse_type(type);
}

std::string c_name_of(ValueType type) {
  if (type.kind == ValueType::Kind::floating) return type.bytes == 4 ? "float" : "double";
  return fmt::format("{}int{}", type.kind == ValueType::Kind::unsigned_integer ? "u" : "",
                     8 * type.bytes);
}

std::int64_t Layout::byte_count() const {
  const auto [x, y, z] = geometry.size;
  return product_of({x, y, z, voxel_bytes()});
}

Layout layout_of(const Image& image) {
  return {image.geometry(), value_type_for(image.type()), image.components()};
}

Raster::Raster(const Layout& layout)
    : Layout(layout), memory(::operator new(layout.byte_count(), cache_line), [](void* block) {
        ::operator delete(block, cache_line);
      }) {}

void insert_component(const Layout& layout, int component, std::span<const std::byte> plane,
                      std::span<std::byte> voxels) {
  const std::size_t size = layout.type.bytes;
  copy_values(layout.type, plane.size() / size, plane.data(), 1, &voxels[component * size],
              layout.components);
}

void extract_component(const Layout& layout, int component, std::span<const std::byte> voxels,
                       std::span<std::byte> plane) {
  const std::size_t size = layout.type.bytes;
  copy_values(layout.type, plane.size() / size, &voxels[component * size], layout.components,
              plane.data(), 1);
}

}  // namespace voxlane::io
