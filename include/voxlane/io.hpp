#pragma once

// Image files. Link voxlane::io for these; the rest of the library does not need ITK.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "voxlane/context.hpp"
#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/registration.hpp"
#include "voxlane/render.hpp"
#include "voxlane/transform.hpp"
#include "voxlane/vessels.hpp"

namespace voxlane {

/// Reads NIfTI, NRRD, MetaImage, TIFF, PNG, JPEG, a DICOM file, or a folder with one DICOM series
/// or numbered slices, into memory. A volume larger than half of the machine's memory is streamed.
VOXLANE_API Image read(const std::filesystem::path& path);

/// As `read`, but checks only the header now. Voxels are read a part at a time whenever they are
/// needed, and damage to them is reported then. So is a change to the file in the meantime.
VOXLANE_API Image read_streamed(const std::filesystem::path& path);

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
