#pragma once

#include <cstdint>
#include <utility>

#include "core/check.hpp"
#include "voxlane/pixel_type.hpp"

namespace voxlane {

/// Calls `body` with a zero of the C++ type that `type` names.
template <class Body>
decltype(auto) with_type(PixelType type, Body&& body) {
  // clang-format off
  switch (type) {
    case PixelType::uint8: return body(std::uint8_t{});
    case PixelType::int8: return body(std::int8_t{});
    case PixelType::uint16: return body(std::uint16_t{});
    case PixelType::int16: return body(std::int16_t{});
    case PixelType::uint32: return body(std::uint32_t{});
    case PixelType::int32: return body(std::int32_t{});
    case PixelType::float32: return body(float{});
    case PixelType::float64: return body(double{});
  }
  // clang-format on
  fail("{} is not a pixel type", static_cast<int>(type));
}

/// As with_type, where the type is float32 or float64.
template <class Body>
decltype(auto) with_real(PixelType type, Body&& body) {
  if (type == PixelType::float32) return body(float{});
  ensure(type == PixelType::float64, "an integer type where a real one belongs");
  return body(double{});
}

constexpr bool is_integer(PixelType type) {
  return type != PixelType::float32 && type != PixelType::float64;
}

/// The narrower floating-point type that holds every value of `type` exactly.
constexpr PixelType exact_real(PixelType type) {
  const bool wide =
      type == PixelType::uint32 || type == PixelType::int32 || type == PixelType::float64;
  return wide ? PixelType::float64 : PixelType::float32;
}

/// What a linear filter computes in, and gives.
constexpr PixelType filter_real(PixelType type) {
  return type == PixelType::float64 ? PixelType::float64 : PixelType::float32;
}

/// The lowest and highest finite values of a type.
std::pair<double, double> limits_of(PixelType type);

}  // namespace voxlane
