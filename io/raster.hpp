#pragma once

// How values are laid out, and voxels in host memory on their way from a file or to one.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "refuse.hpp"
#include "voxlane/image.hpp"

namespace voxlane::io {

/// How a file stores one value. Unlike PixelType, it can say "64-bit integer".
struct ValueType {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, floating };

  Kind kind = Kind::unsigned_integer;
  int bytes = 1;

  bool operator==(const ValueType&) const = default;
};

template <class T>
constexpr ValueType value_type_of() {
  using enum ValueType::Kind;
  if (std::is_floating_point_v<T>) return {floating, sizeof(T)};
  return {std::is_signed_v<T> ? signed_integer : unsigned_integer, sizeof(T)};
}

[[noreturn]] inline void refuse_type(ValueType type) {
  refuse("its {}-bit pixel type is not supported", 8 * type.bytes);
}

/// Calls `use` with a zero of the C++ type that `type` stands for.
template <class Use>
void with_type(ValueType type, const Use& use) {
  const auto among = [&]<class... T>(T...) {
    return ((type == value_type_of<T>() && (use(T{}), true)) || ...);
  };
  if (!among(std::uint8_t{}, std::int8_t{}, std::uint16_t{}, std::int16_t{}, std::uint32_t{},
             std::int32_t{}, std::uint64_t{}, std::int64_t{}, float{}, double{}))
    refuse_type(type);
}

template <class T>
std::span<T> values_in(std::span<std::byte> bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

ValueType value_type_for(PixelType type);

/// Refuses a type that no Image can have.
PixelType pixel_type_for(ValueType type);

/// "uint8", "int16", "float", "double" and so on, as NRRD and OME both spell them.
std::string c_name_of(ValueType type);

/// Refuses extents that are not positive, or whose product overflows.
std::int64_t product_of(std::initializer_list<std::int64_t> extents);

/// What a header says.
struct Layout {
  Geometry geometry;
  ValueType type;
  int components = 1;

  /// Refuses what `product_of` does.
  std::int64_t byte_count() const;
  std::int64_t voxel_bytes() const { return std::int64_t{components} * type.bytes; }
  std::int64_t row_bytes() const { return geometry.size[0] * voxel_bytes(); }
  std::int64_t slice_bytes() const { return geometry.size[1] * row_bytes(); }

  /// Where a component of the voxel at byte `offset` lies if each component is a whole plane.
  std::int64_t offset_in_planes(std::int64_t offset, int component) const {
    return component * geometry.voxel_count() * type.bytes + offset / components;
  }

  bool operator==(const Layout&) const = default;
};

Layout layout_of(const Image& image);

/// A layout and its voxels, which start uninitialised. Copies share the voxels.
struct Raster : Layout {
  explicit Raster(const Layout& layout);

  template <class T = std::byte>
  std::span<T> values() const {
    return {static_cast<T*>(memory.get()), static_cast<std::size_t>(byte_count()) / sizeof(T)};
  }
  std::span<std::byte> bytes() const { return values(); }
  std::span<std::byte> slice(std::int64_t z) const {
    return bytes().subspan(z * slice_bytes(), slice_bytes());
  }

  std::shared_ptr<void> memory;
};

/// Copies between a run of one component's values and the same voxels with all their components.
void insert_component(const Layout& layout, int component, std::span<const std::byte> plane,
                      std::span<std::byte> voxels);
void extract_component(const Layout& layout, int component, std::span<const std::byte> voxels,
                       std::span<std::byte> plane);

}  // namespace voxlane::io
