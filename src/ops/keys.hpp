#pragma once

// Rank filters compare keys: signed integers in the order of the values that they stand for. That
// order is total, so a result cannot depend on the order of comparisons. keys.cl is the twin.

#include "core/types.hpp"
#include "device/kernel.hpp"

namespace voxlane {

/// How the values of a type become keys of the same size. NaN gets the lowest key.
struct Keys {
  PixelType type;
  /// Whether larger values get lower keys.
  bool descends = false;

  /// Both work in place.
  void encode(void* values, std::int64_t count) const;
  void decode(void* keys, std::int64_t count) const;

  /// Gives `kernel` keys.cl, whose keys have 32 bits or 64.
  Kernel& add_to(Kernel& kernel) const;
  std::int64_t kernel_key_bytes() const { return type == PixelType::float64 ? 8 : 4; }

  /// Calls `body` with a zero of the CPU's key type.
  template <class Body>
  void with_key(const Body& body) const {
    // clang-format off
    switch (size_of(type)) {
      case 1: return body(std::int8_t{});
      case 2: return body(std::int16_t{});
      case 4: return body(std::int32_t{});
      default: return body(std::int64_t{});
    }
    // clang-format on
  }
};

}  // namespace voxlane
