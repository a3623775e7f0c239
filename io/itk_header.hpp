#pragma once

// ITK interprets NRRD and MetaImage headers. voxlane moves the voxels itself, because ITK loads
// some truncated files and reports success after writing to a full disk.

#include <itkImageIOBase.h>

#include <filesystem>
#include <mutex>
#include <string>

#include "raster.hpp"

namespace voxlane::io {

/// NrrdIO and MetaIO keep state in globals. Hold this while calling either.
[[nodiscard]] std::unique_lock<std::mutex> lock_itk();

/// The layout, with spacing and origin in the file's own unit.
Layout read_layout(itk::ImageIOBase& reader, const std::filesystem::path& path);

/// The data file that a detached header names. Refuses one that is not there.
std::filesystem::path data_file_of(const std::filesystem::path& header, const std::string& name);

}  // namespace voxlane::io
