#pragma once

// Checks that many operations share. `op` and `key` name the argument in the message.

#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string_view>

#include "core/check.hpp"
#include "core/grid.hpp"
#include "core/types.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

constexpr std::array<std::string_view, 3> axis_names{"x", "y", "z"};

/// A value for x, y and z, each from 0 to `most`. A 2D image gets 0 for z unless three are given.
template <class T>
std::array<T, 3> per_axis(std::string_view op, std::string_view key, const PerAxis<T>& given,
                          const Geometry& geometry, std::type_identity_t<T> most) {
  const auto text = [&] {
    return fmt::format("{}", fmt::join(std::span(given.values).first(given.count), ","));
  };
  if (given.count == 2 && geometry.dimension() == 3) {
    fail("{}: {}={} is two values, and a 3D image takes one or three{}", op, key, text(),
         std::is_floating_point_v<T> ? " (write decimals with a point)" : "");
  }
  std::array<T, 3> values = given.values;
  if (geometry.dimension() == 2 && given.count < 3) values[2] = 0;
  for (const T value : values) {
    if (value < 0) fail("{}: {} cannot be negative: {}", op, key, text());
    if (!(value <= most)) fail("{}: {} must be at most {}, not {}", op, key, most, text());
  }
  return values;
}

inline void check_finite(std::string_view op, std::string_view key, double value) {
  if (!std::isfinite(value)) fail("{}: {} must be finite, not {}", op, key, value);
}

inline void check_not_negative(std::string_view op, std::string_view key, double value) {
  if (!(value >= 0)) fail("{}: {} must be at least 0, not {}", op, key, value);
}

inline void check_positive(std::string_view op, std::string_view key, double value) {
  check_finite(op, key, value);
  if (value <= 0) fail("{}: {} must be over 0, not {}", op, key, value);
}

inline void check_bounds(std::string_view op, std::optional<double> lower,
                         std::optional<double> upper) {
  if (!lower && !upper) fail("{}: give lower, upper or both", op);
  const double low = lower.value_or(-HUGE_VAL);
  const double high = upper.value_or(HUGE_VAL);
  if (!(low <= high)) fail("{}: lower={} is not at or below upper={}", op, low, high);
}

inline void check_holds(std::string_view op, std::string_view key, double value, PixelType type) {
  const auto [lowest, highest] = limits_of(type);
  const bool in_range = value >= lowest && value <= highest;
  if (is_integer(type) ? in_range && value == std::floor(value)
                       : in_range || !std::isfinite(value)) {
    return;
  }
  fail("{}: {} cannot hold {}={}; cast first", op, name_of(type), key, value);
}

inline void check_same_grid(std::string_view op, const Image& a, const Image& b) {
  if (same_grid(a.geometry(), b.geometry())) return;
  fail("{}: the images lie on different grids: {}; and {}", op, describe(a.geometry()),
       describe(b.geometry()));
}

inline void check_scalar(std::string_view op, const Image& image,
                         std::string_view which = "the image") {
  if (image.components() == 1) return;
  fail("{}: {} has {} components; choose one with `component`", op, which, image.components());
}

}  // namespace voxlane
