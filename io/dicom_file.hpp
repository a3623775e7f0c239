#pragma once

// One DICOM file, through the GDCM that ITK was built with. itk::GDCMImageIO gives every frame the
// first one's slope, hides the frames' positions, and loads truncated files.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "open_file.hpp"
#include "space.hpp"
#include "volume.hpp"

namespace voxlane::io {

/// One slice: a classic file has one, an enhanced file many.
struct DicomFrame {
  bool has_position = false;
  Point position{0, 0, 0};
  Vector x_axis{1, 0, 0};
  Vector y_axis{0, 1, 0};
  /// The third is the slice thickness, which need not be the distance between slices.
  Vector spacing{1, 1, 1};
  Rescale rescale;
};

struct DicomFile {
  std::filesystem::path path;
  FileState state;
  std::string series_uid;
  /// The series number, which is all that a message may show: other tags can name the patient.
  double series_number = 0;
  /// Of one frame; only the size of its geometry is set.
  Layout frame_layout;
  int bits_stored = 0;
  std::vector<DicomFrame> frames;
};

/// Reads the tags and checks that all the pixels are there. Empty for an object that is no image.
std::optional<DicomFile> inspect_dicom(const std::filesystem::path& path);

/// The stored values, with a slice for each frame.
Raster decode_dicom(const DicomFile& file);

}  // namespace voxlane::io
