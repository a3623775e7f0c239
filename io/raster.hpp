#pragma once

// Voxels in host memory, on their way from a file to an Image or back.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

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

/// "uint8", "int16", "float", "double" and so on, as NRRD and OME both spell them.
std::string c_name_of(ValueType type);

/// What a header says.
struct Layout {
  Geometry geometry;
  ValueType type;
  int components = 1;

  /// Refuses sizes that are not positive, or whose product overflows.
  std::int64_t byte_count() const;
  std::int64_t row_bytes() const { return geometry.size[0] * components * type.bytes; }
  std::int64_t slice_bytes() const { return geometry.size[1] * row_bytes(); }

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

/// Shares the voxels, except that 64-bit integers are narrowed to 32 bits without loss or refused.
Image to_image(const Raster& raster);

void swap_byte_order(const Raster& raster);

/// From one whole plane for each component to components side by side, and back.
Raster interleaved(const Raster& planes);
Raster planar(const Raster& raster);

/// value = stored * slope + intercept
struct Rescale {
  double slope = 1;
  double intercept = 0;

  bool operator==(const Rescale&) const = default;
};

/// Applies one rescale to each slice. Gives float32, or float64 where float32 could not tell the
/// stored values apart; if no rescale changes anything, the raster itself.
Raster rescaled(const Raster& raster, std::span<const Rescale> slices);

/// As `rescaled`, but whole-number rescales of integers give int16 or int32 where the values fit.
Raster rescaled_keeping_integers(const Raster& raster, std::span<const Rescale> slices);

}  // namespace voxlane::io
