#pragma once

// One reader and one writer for each format. A `check_` function refuses an image that the
// format cannot hold, and says what to do instead.

#include <filesystem>

#include "output_file.hpp"
#include "raster.hpp"

namespace voxlane::io {

Raster read_nifti(const std::filesystem::path& path);
void check_nifti(const Layout& layout);
void write_nifti(const Raster& raster, OutputFile& file, int threads);
void write_nifti_gz(const Raster& raster, OutputFile& file, int threads);

Raster read_nrrd(const std::filesystem::path& path);
void write_nrrd(const Raster& raster, OutputFile& file, int threads);

Raster read_meta_image(const std::filesystem::path& path);
void write_meta_image(const Raster& raster, OutputFile& file, int threads);

Raster read_tiff(const std::filesystem::path& path);
void write_tiff(const Raster& raster, OutputFile& file, int threads);

Raster read_png(const std::filesystem::path& path);
void check_png(const Layout& layout);
void write_png(const Raster& raster, OutputFile& file, int threads);

Raster read_jpeg(const std::filesystem::path& path);
void check_jpeg(const Layout& layout);
void write_jpeg(const Raster& raster, OutputFile& file, int threads);

/// By content: DICOM files often have no extension.
bool is_dicom(const std::filesystem::path& path);
/// One file, or a folder that holds one series.
Raster read_dicom(const std::filesystem::path& path);

}  // namespace voxlane::io
