#pragma once

#include <string>
#include <string_view>

#include "hyperstack.hpp"
#include "tiff_pages.hpp"
#include "volume.hpp"

namespace voxlane::io {

/// What ImageJ's or tifffile's description makes of `count` pages like `first`. With neither, they
/// are slices. Refuses a description of other pages than those.
Hyperstack hyperstack_in(std::string_view description, const TiffPage& first, std::int64_t count);

/// How many images ImageJ says that the file holds; 1 if it does not say.
std::int64_t imagej_image_count(std::string_view description);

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
/// Takes the origin and direction from that note, if there is one.
void apply_slice_note(std::string_view description, Geometry& geometry);

}  // namespace voxlane::io
