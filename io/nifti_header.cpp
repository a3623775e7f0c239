#include "nifti_header.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "nifti.hpp"
#include "refuse.hpp"

namespace voxlane::io {
namespace {

constexpr int nifti_2_bytes = 540;
using NiftiBytes = std::array<std::byte, nifti_2_bytes>;

template <class T>
T field_at(const NiftiBytes& bytes, std::size_t offset, bool swapped) {
  std::array<std::byte, sizeof(T)> field{};
  std::copy_n(&bytes[offset], field.size(), field.begin());
  if (swapped) std::ranges::reverse(field);
  return std::bit_cast<T>(field);
}

NiftiHeader from_version_1(const NiftiBytes& bytes, bool swapped) {
  nifti_1_header fields{};
  std::memcpy(&fields, bytes.data(), sizeof fields);
  if (swapped) swap_nifti_header(&fields, 1);
  if (std::isnan(fields.vox_offset) || std::abs(fields.vox_offset) > 1e15F)
    refuse("its header puts the voxels at byte {}", fields.vox_offset);
  NiftiHeader header{.length = nifti_first_voxel,
                     .swapped = swapped,
                     .is_analyze = NIFTI_VERSION(fields) == 0,
                     .datatype = fields.datatype,
                     .vox_offset = static_cast<std::int64_t>(fields.vox_offset),
                     .scl_slope = fields.scl_slope,
                     .scl_inter = fields.scl_inter,
                     .qform_code = fields.qform_code,
                     .sform_code = fields.sform_code,
                     .quatern = {fields.quatern_b, fields.quatern_c, fields.quatern_d},
                     .qoffset = {fields.qoffset_x, fields.qoffset_y, fields.qoffset_z},
                     .xyzt_units = static_cast<unsigned char>(fields.xyzt_units),
                     .intent_code = fields.intent_code};
  std::ranges::copy(fields.dim, header.dim.begin());
  std::ranges::copy(fields.pixdim, header.pixdim.begin());
  std::ranges::copy(fields.srow_x, header.srow[0].begin());
  std::ranges::copy(fields.srow_y, header.srow[1].begin());
  std::ranges::copy(fields.srow_z, header.srow[2].begin());
  return header;
}

/// By the standard's offsets: ITK's NIfTI library has no version 2.
NiftiHeader from_version_2(const NiftiBytes& bytes, bool swapped) {
  // The signature ends in the bytes that a transfer as text would change.
  if (std::memcmp(&bytes[4], "n+2\0\r\n\x1a\n", 8) != 0 &&
      std::memcmp(&bytes[4], "ni2\0\r\n\x1a\n", 8) != 0)
    refuse("its NIfTI-2 signature is damaged");
  const auto take = [&]<class T>(std::size_t offset, T& field) {
    field = field_at<T>(bytes, offset, swapped);
  };
  const auto take_all = [&](std::size_t offset, auto& fields) {
    for (std::size_t i = 0; i < fields.size(); ++i) take(offset + i * sizeof fields[i], fields[i]);
  };
  NiftiHeader header{.length = nifti_2_bytes + 4,
                     .swapped = swapped,
                     .datatype = field_at<std::int16_t>(bytes, 12, swapped)};
  take_all(16, header.dim);
  take_all(104, header.pixdim);
  take(168, header.vox_offset);
  take(176, header.scl_slope);
  take(184, header.scl_inter);
  take(344, header.qform_code);
  take(348, header.sform_code);
  take_all(352, header.quatern);
  take_all(376, header.qoffset);
  take_all(400, header.srow[0]);
  take_all(432, header.srow[1]);
  take_all(464, header.srow[2]);
  take(500, header.xyzt_units);
  take(504, header.intent_code);
  return header;
}

}  // namespace

NiftiHeader read_nifti_header(InputFile& file) {
  constexpr int nifti_1_bytes = sizeof(nifti_1_header);
  NiftiBytes bytes{};
  file.read(std::span(bytes).first(nifti_1_bytes));
  // The header's own size tells both the version and the byte order.
  for (const bool swapped : {false, true}) {
    const int size = field_at<std::int32_t>(bytes, 0, swapped);
    if (size != nifti_1_bytes && size != nifti_2_bytes) continue;
    file.read(std::span(bytes).subspan(nifti_1_bytes, size - nifti_1_bytes));
    const NiftiHeader header =
        size == nifti_1_bytes ? from_version_1(bytes, swapped) : from_version_2(bytes, swapped);
    if (header.dim[0] < 1 || header.dim[0] > 7) break;
    if (header.vox_offset < 0 || header.vox_offset > std::int64_t{1} << 50)
      refuse("its header puts the voxels at byte {}", header.vox_offset);
    return header;
  }
  refuse("it has no NIfTI header");
}

}  // namespace voxlane::io
