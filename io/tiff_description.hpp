#pragma once

#include <string>
#include <string_view>

#include "volume.hpp"

namespace voxlane::io {

/// TIFF itself knows only pages. ImageJ, OME and tifffile say in the description what the pages are
/// and how far apart. Takes the spacing from there, and refuses pages that are not one stack.
/// `pixel_size` is the inverse of the resolution tags, in no unit yet. The file is one of
/// `file_count` that hold the stack.
void apply_description(std::string_view description, const std::array<double, 2>& pixel_size,
                       std::int64_t file_count, Layout& layout);

/// How many images ImageJ says that the file holds; 1 if it does not say.
double imagej_image_count(std::string_view description);

/// ImageJ's map from stored to measured values, which is also how it stores signed 16-bit ones.
Rescale calibration_in(std::string_view description, ValueType type);

inline bool is_from_imagej(std::string_view description) {
  return description.starts_with("ImageJ=");
}

/// TIFF has no tag for the slice spacing, so a stack describes itself as OME-TIFF. ImageJ's simpler
/// description would promise pages with no gaps between them, which libtiff does not write.
std::string stack_description(const Layout& layout);

/// The same for one file of a folder, with a note of its origin and direction.
std::string slice_description(const Layout& layout);
bool is_slice_description(std::string_view description);

}  // namespace voxlane::io
