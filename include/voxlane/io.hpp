#pragma once

// Image files. Link voxlane::io for these; the rest of the library does not need ITK.

#include <filesystem>

#include "voxlane/context.hpp"
#include "voxlane/export.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// Reads NIfTI, NRRD, MetaImage, TIFF, PNG, JPEG, a DICOM file, or a folder with one DICOM series.
VOXLANE_API Image read(const std::filesystem::path& path);

/// Computes the image and writes it in the format that the extension names. The file appears
/// whole or not at all, and a failure leaves an existing file as it was.
VOXLANE_API void write(const Image& image, const std::filesystem::path& path,
                       const Context& context = {});

}  // namespace voxlane
