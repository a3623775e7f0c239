#pragma once

#include <memory>
#include <vector>

#include "contents.hpp"
#include "dicom_file.hpp"

namespace voxlane::io {

/// A frame of one of a folder's files.
struct DicomSlice {
  std::shared_ptr<const DicomFile> file;
  std::int64_t number = 0;

  const DicomFrame* operator->() const { return &file->frames[number]; }
};

/// Arranges slices of one size and orientation by place, channel and time. `source` is their
/// folder, or their only file.
StoredSeries series_of(std::vector<DicomSlice> slices, const std::filesystem::path& source);

}  // namespace voxlane::io
