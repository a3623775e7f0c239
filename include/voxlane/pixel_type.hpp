#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "voxlane/export.hpp"

namespace voxlane {

/// The type of one value: a scalar voxel, or one component of a vector voxel.
enum class PixelType : std::uint8_t { uint8, int8, uint16, int16, uint32, int32, float32, float64 };

VOXLANE_API std::string_view name_of(PixelType type);

/// Bytes in one value.
VOXLANE_API std::int64_t size_of(PixelType type);

template <class T>
consteval PixelType pixel_type_of() {
  if (std::is_same_v<T, std::uint8_t>) return PixelType::uint8;
  if (std::is_same_v<T, std::int8_t>) return PixelType::int8;
  if (std::is_same_v<T, std::uint16_t>) return PixelType::uint16;
  if (std::is_same_v<T, std::int16_t>) return PixelType::int16;
  if (std::is_same_v<T, std::uint32_t>) return PixelType::uint32;
  if (std::is_same_v<T, std::int32_t>) return PixelType::int32;
  if (std::is_same_v<T, float>) return PixelType::float32;
  if (std::is_same_v<T, double>) return PixelType::float64;
  throw "a pixel is an 8, 16 or 32-bit integer, a float or a double";
}

}  // namespace voxlane
