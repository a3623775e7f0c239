#pragma once

// For each format, an `open_` function checks a file's header and reads no voxels. A `start_`
// function gives an output that takes the voxels in order. It first refuses an image that the
// format cannot hold, and says what to do instead.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "contents.hpp"
#include "output_file.hpp"
#include "volume.hpp"

namespace voxlane::io {

struct WriteRequest {
  std::filesystem::path path;
  Layout layout;
  int threads = 1;
};

Contents open_nifti(const std::filesystem::path& path);
std::unique_ptr<Output> start_nifti(const WriteRequest& request);
/// Takes one whole component after another.
std::unique_ptr<Output> start_nifti_gz(const WriteRequest& request);

Contents open_nrrd(const std::filesystem::path& path);
std::unique_ptr<Output> start_nrrd(const WriteRequest& request);

Contents open_meta_image(const std::filesystem::path& path);
std::unique_ptr<Output> start_meta_image(const WriteRequest& request);

Contents open_tiff(const std::filesystem::path& path);
std::unique_ptr<Output> start_tiff(const WriteRequest& request);
/// One of a folder of `file_count` files, whose description may speak of them all.
Volume open_tiff_slice(const std::filesystem::path& path, std::int64_t file_count);
/// Whether the file's OME description says which of several files each plane is in, and `names`
/// are all among those.
bool is_ome_set_of(const std::filesystem::path& path, const std::vector<std::string>& names);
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
/// One file, or a folder.
Contents open_dicom(const std::filesystem::path& path);

/// Whether the options say anything of a file with no header.
bool is_raw(const ReadOptions& options);
Volume open_raw(const std::filesystem::path& path, const ReadOptions& options);

/// Numbered TIFF, PNG or JPEG files.
Contents open_slice_folder(const std::filesystem::path& folder);
std::unique_ptr<Output> start_slice_folder(const WriteRequest& request);

}  // namespace voxlane::io
