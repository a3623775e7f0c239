#pragma once

// What the NIfTI reader and writer share. ITK's NIfTI library supplies the header's layout and
// its quaternions. itk::NiftiImageIO is not used: it loads truncated files, turns NaN into 0, lets
// a .nii stand in for the .nii.gz beside it, and is tied to zlib.

#include <nifti1_io.h>

#include <array>
#include <cstdint>

#include "raster.hpp"

namespace voxlane::io {

struct NiftiType {
  short code;
  ValueType type;
  int components = 1;
};

inline constexpr std::array nifti_types{
    NiftiType{DT_UINT8, value_type_of<std::uint8_t>()},
    NiftiType{DT_INT8, value_type_of<std::int8_t>()},
    NiftiType{DT_UINT16, value_type_of<std::uint16_t>()},
    NiftiType{DT_INT16, value_type_of<std::int16_t>()},
    NiftiType{DT_UINT32, value_type_of<std::uint32_t>()},
    NiftiType{DT_INT32, value_type_of<std::int32_t>()},
    NiftiType{DT_UINT64, value_type_of<std::uint64_t>()},
    NiftiType{DT_INT64, value_type_of<std::int64_t>()},
    NiftiType{DT_FLOAT32, value_type_of<float>()},
    NiftiType{DT_FLOAT64, value_type_of<double>()},
    NiftiType{DT_RGB24, value_type_of<std::uint8_t>(), 3},
    NiftiType{DT_RGBA32, value_type_of<std::uint8_t>(), 4},
};

/// Takes each coordinate from NIfTI's RAS to LPS, and back.
constexpr std::array<double, 3> ras_to_lps{-1, -1, 1};

/// In a single file, four bytes that announce extensions follow the header.
constexpr int nifti_first_voxel = sizeof(nifti_1_header) + 4;

}  // namespace voxlane::io
