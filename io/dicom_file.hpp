#pragma once

// One DICOM file, through the GDCM that ITK was built with. itk::GDCMImageIO gives every frame the
// first one's slope, hides the frames' positions, and loads truncated files.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "dicom_frames.hpp"
#include "open_file.hpp"

namespace voxlane::io {

struct DicomFile {
  std::filesystem::path path;
  FileState state;
  std::string instance_uid{};
  std::string series_uid{};
  std::int64_t series_number = 0;
  std::string modality{};
  /// Free text, which can name the patient.
  std::string series_description{};
  /// Only to keep it out of what is shown.
  std::string patient_name{};

  /// Of one decoded frame; only the size of its geometry is set.
  Layout frame_layout{};
  int bits_used = 0;
  std::vector<DicomFrame> frames{};
  /// Why its series cannot be read, though others in the folder can. It then has no frames.
  std::string refusal{};
};

/// Reads the tags and checks that all the pixels are there. Empty for an object that is no image.
std::optional<DicomFile> inspect_dicom(const std::filesystem::path& path);

/// The values before their rescale, with a slice for each frame.
Raster decode_dicom(const DicomFile& file);

}  // namespace voxlane::io
