#pragma once

// GDCM allocates whatever length an element claims, and fails an assertion at some damage. This
// walks a file's elements first, by part 5 of the standard, without keeping any.

#include <cstdint>
#include <istream>
#include <string>

namespace voxlane::io {

struct DicomOutline {
  std::string sop_class;
  bool is_deflated = false;
  bool has_rows = false;
  bool has_float_pixels = false;
  /// Whether the walk got to the pixel data, or to something that only GDCM understands.
  bool may_have_pixels = false;
  /// Why the walk could not go on, if it could not.
  std::string damage;
};

DicomOutline outline_of_dicom(std::istream& stream, std::int64_t file_bytes);

}  // namespace voxlane::io
