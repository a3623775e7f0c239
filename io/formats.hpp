#pragma once

// For each format, an `open_` function checks a file's header and reads no voxels. A `start_`
// function gives an output that takes the voxels in order. It first refuses an image that the
// format cannot hold, and says what to do instead.

#include <cstdint>
#include <filesystem>
#include <memory>

#include "output_file.hpp"
#include "volume.hpp"

namespace voxlane::io {

struct WriteRequest {
  std::filesystem::path path;
  Layout layout;
  int threads = 1;
};

Volume open_nifti(const std::filesystem::path& path);
std::unique_ptr<Output> start_nifti(const WriteRequest& request);
/// Takes one whole component after another.
std::unique_ptr<Output> start_nifti_gz(const WriteRequest& request);

Volume open_nrrd(const std::filesystem::path& path);
std::unique_ptr<Output> start_nrrd(const WriteRequest& request);

Volume open_meta_image(const std::filesystem::path& path);
std::unique_ptr<Output> start_meta_image(const WriteRequest& request);

Volume open_tiff(const std::filesystem::path& path);
std::unique_ptr<Output> start_tiff(const WriteRequest& request);
/// One of a folder of `file_count` files, whose description may speak of them all.
Volume open_tiff_slice(const std::filesystem::path& path, std::int64_t file_count);
/// One file of a folder, which keeps its origin and direction too.
std::unique_ptr<Output> start_tiff_slice(const WriteRequest& request);
void check_tiff(const Layout& layout);

Volume open_png(const std::filesystem::path& path);
std::unique_ptr<Output> start_png(const WriteRequest& request);

Volume open_jpeg(const std::filesystem::path& path);
std::unique_ptr<Output> start_jpeg(const WriteRequest& request);

/// By content: DICOM files often have no extension.
bool is_dicom(const std::filesystem::path& path);
bool holds_dicom(const std::filesystem::path& folder);
/// One file, or a folder that holds one series.
Volume open_dicom(const std::filesystem::path& path);

/// Numbered TIFF, PNG or JPEG files.
Volume open_slice_folder(const std::filesystem::path& folder);
std::unique_ptr<Output> start_slice_folder(const WriteRequest& request);

}  // namespace voxlane::io
