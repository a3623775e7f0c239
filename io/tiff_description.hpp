#pragma once

#include <string_view>

#include "raster.hpp"

namespace voxlane::io {

/// TIFF itself knows only pages. ImageJ, OME and tifffile say in the description what the pages are
/// and how far apart. Takes the spacing from there, and refuses pages that are not one stack.
/// `pixel_size` is the inverse of the resolution tags, in no unit yet.
void apply_description(std::string_view description, const std::array<double, 2>& pixel_size,
                       Layout& layout);

/// ImageJ's map from stored to measured values, which is also how it stores signed 16-bit ones.
Rescale calibration_in(std::string_view description, ValueType type);

inline bool is_from_imagej(std::string_view description) {
  return description.starts_with("ImageJ=");
}

}  // namespace voxlane::io
