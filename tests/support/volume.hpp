#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "voxlane/context.hpp"
#include "voxlane/image.hpp"

namespace voxlane::test {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double inf = std::numeric_limits<double>::infinity();

/// An image as plain doubles, for references that share no code with the library.
struct Volume {
  Geometry geometry;
  PixelType type = PixelType::float32;
  int components = 1;
  std::vector<double> values = std::vector<double>(geometry.voxel_count() * components);

  double& at(const Index& voxel, int component = 0);
  double at(const Index& voxel, int component = 0) const;

  /// Calls `body` for each value.
  void each(const std::function<void(const Index&, int)>& body) const;

  /// The same grid, with `function` of each value.
  Volume map(PixelType new_type, const std::function<double(double)>& function) const;

  Image image() const;
  static Volume of(const Image& image, const Context& context);
};

/// Anisotropic, turned about every axis, and away from the origin.
Geometry oblique(const Index& size);

/// Seeded, over an integer type's whole range, or from -100 to 100.
Volume noise(const Geometry& geometry, PixelType type = PixelType::float32, int components = 1,
             unsigned seed = 1);

/// A row of the given values.
Volume row_of(PixelType type, const std::vector<double>& values);

inline constexpr std::array all_types{PixelType::uint8,   PixelType::int8,   PixelType::uint16,
                                      PixelType::int16,   PixelType::uint32, PixelType::int32,
                                      PixelType::float32, PixelType::float64};

}  // namespace voxlane::test
