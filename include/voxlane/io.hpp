#pragma once

// Image files. Link voxlane::io for these; the rest of the library does not need ITK.

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "voxlane/context.hpp"
#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/registration.hpp"
#include "voxlane/render.hpp"
#include "voxlane/resample.hpp"
#include "voxlane/transform.hpp"
#include "voxlane/vessels.hpp"

namespace voxlane {

/// Reads NIfTI, NRRD, MetaImage, TIFF, PNG, JPEG, a DICOM file, or a folder with one DICOM series
/// or numbered slices, into memory. A volume larger than half of the machine's memory is streamed.
VOXLANE_API Image read(const std::filesystem::path& path);

/// As `read`, but checks only the header now. Voxels are read a part at a time whenever they are
/// needed, and damage to them is reported then. So is a change to the file in the meantime.
VOXLANE_API Image read_streamed(const std::filesystem::path& path);

/// Which image to take from a file or folder, and how. One that leaves a choice open is refused.
struct ReadOptions {
  std::optional<std::int64_t> series{};  ///< a `number` that `list_series` gives
  std::optional<std::int64_t> time{};    ///< from 0
  /// From 0. In a series of one channel, it takes that component of each voxel.
  std::optional<std::int64_t> channel{};
  /// Resamples slices that are tilted, sheared or unevenly spaced. A regular grid stays as it is.
  std::optional<Interpolation> regrid{};

  // With a size and a type, the file is bare voxels, x fastest, whatever its name.
  std::optional<Index> raw_size{};
  std::optional<PixelType> raw_type{};
  std::optional<std::array<double, 3>> raw_spacing{};  ///< mm; by default 1
  /// Bytes before the voxels. Without it, the voxels must fill the file exactly.
  std::optional<std::int64_t> raw_offset{};
  bool raw_big_endian = false;
};

VOXLANE_API Image read(const std::filesystem::path& path, const ReadOptions& options);
VOXLANE_API Image read_streamed(const std::filesystem::path& path, const ReadOptions& options);

/// Images of one size in a file or folder: one for each time point and channel.
struct Series {
  /// DICOM's Series Number, unless several share it. In other formats, it counts from 0.
  std::int64_t number = 0;
  /// For a report: the file's or folder's name, or "series N" if that has the patient's in it.
  std::string name{};
  /// What tells it and its channels from others, if anything does.
  std::string description{};
  Index size{1, 1, 1};
  std::int64_t time_points = 1;
  std::int64_t channels = 1;
};

/// What a file or folder holds, by its headers. There is at least one.
VOXLANE_API std::vector<Series> list_series(const std::filesystem::path& path);

/// Reads one of ITK's transform files (.h5, .hdf5, .tfm, .txt, .mat), or an image of displacements,
/// which is streamed.
VOXLANE_API Transform read_transform(const std::filesystem::path& path);

/// Writes ITK's .h5, .hdf5, .tfm or .txt, whole or not at all. It is of ITK's 2D kind if it has a
/// field or a B-spline, and all of it keeps to the plane of 2D files, S = 0.
VOXLANE_API void write_transform(const Transform& transform, const std::filesystem::path& path,
                                 const Context& context = {});

/// The same, of the kind that ITK needs to resample onto `grid`: 2D if `write` saves that grid as a
/// 2D file, and the transform keeps to its plane. A linear transform does not show this by itself.
VOXLANE_API void write_transform(const Transform& transform, const std::filesystem::path& path,
                                 const Geometry& grid, const Context& context = {});

/// Reads voxlane's .json, or 3D Slicer's .vp or .vp.json; docs/transfer-functions.md has the
/// formats.
VOXLANE_API TransferFunction read_transfer_function(const std::filesystem::path& path);

/// Computes the image and writes it, a part at a time, in the format that the extension names. A
/// folder, or a path that ends in a separator, gets numbered TIFF slices. The output appears whole
/// or not at all, and a failure leaves an existing one as it was.
VOXLANE_API void write(const Image& image, const std::filesystem::path& path,
                       const Context& context = {});

/// Writes the files that docs/vessels.md lists into `folder`, which is made if need be. They
/// replace their namesakes only once all are written. `title` heads the report.
VOXLANE_API void write_vessels(const Vessels& vessels, const std::filesystem::path& folder,
                               std::string_view title = "", const Context& context = {});

/// Writes the files of `voxlane register`, as `write_vessels` does its own. The names are for the
/// reports. Gives their warnings: the registration's, and one more if the inverse is inexact.
VOXLANE_API std::vector<std::string> write_registration(const Registration& registration,
                                                        const std::filesystem::path& folder,
                                                        std::string_view fixed_name = "",
                                                        std::string_view moving_name = "",
                                                        const Context& context = {});

}  // namespace voxlane
