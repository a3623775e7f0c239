#pragma once

#include <array>
#include <cstdint>

#include "input_file.hpp"

namespace voxlane::io {

/// What is used of a NIfTI-1, NIfTI-2 or Analyze header, under the standard's names.
struct NiftiHeader {
  /// Where a single file's voxels begin at the earliest.
  std::int64_t length = 0;
  bool swapped = false;
  /// Analyze 7.5 has the same size and type fields, and other things where the rest would be.
  bool is_analyze = false;

  int datatype = 0;
  std::array<std::int64_t, 8> dim{};
  std::array<double, 8> pixdim{};
  std::int64_t vox_offset = 0;
  double scl_slope = 0;
  double scl_inter = 0;
  int qform_code = 0;
  int sform_code = 0;
  std::array<double, 3> quatern{};
  std::array<double, 3> qoffset{};
  std::array<std::array<double, 4>, 3> srow{};
  int xyzt_units = 0;
  int intent_code = 0;

  /// Some writers leave an unused axis at 0.
  std::int64_t extent(int axis) const {
    return axis > dim[0] || (axis > 3 && dim[axis] == 0) ? 1 : dim[axis];
  }
};

NiftiHeader read_nifti_header(InputFile& file);

}  // namespace voxlane::io
