#include <algorithm>
#include <cmath>
#include <string>

#include "decode.hpp"
#include "formats.hpp"
#include "input_file.hpp"
#include "nifti.hpp"
#include "refuse.hpp"
#include "space.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

namespace fs = std::filesystem;

struct Header : nifti_1_header {
  bool swapped = false;

  /// Analyze 7.5 has the same size and type fields, and other things where the rest would be.
  bool is_analyze() const { return NIFTI_VERSION(*this) == 0; }
  std::int64_t extent(int axis) const { return axis <= dim[0] ? dim[axis] : 1; }
};

/// By content, since a .nii.gz that a browser has unpacked often keeps its name.
Compression compression_of(const fs::path& header_file) {
  return open_for_reading(header_file).peek() == 0x1f ? Compression::gzip_or_zlib
                                                      : Compression::none;
}

bool is_gz(const fs::path& path) {
  return lower_case(path.extension().string()) == ".gz";
}

/// ".nii", ".hdr" or ".img", in the file's own letter case.
std::string role_of(const fs::path& path) {
  return (is_gz(path) ? path.stem() : path).extension().string();
}

/// The half of a .hdr/.img pair that has the given role. Either half may be compressed.
fs::path half_of_pair(const fs::path& path, const std::string& lower, const std::string& upper) {
  const std::string role = role_of(path);
  if (lower_case(role) == lower) return path;
  fs::path plain = path;
  if (is_gz(path)) plain.replace_extension();
  plain.replace_extension(role == lower_case(role) ? lower : upper);
  fs::path packed = fs::path(plain) += is_gz(path) ? path.extension() : ".gz";
  if (fs::exists(packed) && (is_gz(path) || !fs::exists(plain))) return packed;
  if (!fs::exists(plain)) refuse("its other half, {}, is missing", plain.filename().string());
  return plain;
}

Header read_header(const fs::path& path) {
  InputFile file(std::make_shared<const OpenFile>(path), compression_of(path));
  Header header{};
  file.read(std::as_writable_bytes(std::span(static_cast<nifti_1_header*>(&header), 1)));
  // The header's own size tells both the version and the byte order.
  int reversed_size = header.sizeof_hdr;
  nifti_swap_4bytes(1, &reversed_size);
  if (header.sizeof_hdr == 540 || reversed_size == 540) refuse("NIfTI-2 is not supported");
  header.swapped = reversed_size == sizeof(nifti_1_header);
  if (header.swapped) swap_nifti_header(&header, 1);
  if (header.sizeof_hdr != sizeof(nifti_1_header) || header.dim[0] < 1 || header.dim[0] > 7)
    refuse("it has no NIfTI header");
  if (std::isnan(header.vox_offset) || header.vox_offset < 0 || header.vox_offset > 1e15F)
    refuse("its header puts the voxels at byte {}", header.vox_offset);
  return header;
}

/// The sform wins over the qform, as in nibabel, FSL and SPM: registration updates only the sform.
mat44 voxel_to_ras(const Header& header) {
  if (header.sform_code <= 0)
    return nifti_quatern_to_mat44(header.quatern_b, header.quatern_c, header.quatern_d,
                                  header.qoffset_x, header.qoffset_y, header.qoffset_z,
                                  std::abs(header.pixdim[1]), std::abs(header.pixdim[2]),
                                  std::abs(header.pixdim[3]), header.pixdim[0]);
  mat44 matrix{};
  std::ranges::copy(header.srow_x, matrix.m[0]);
  std::ranges::copy(header.srow_y, matrix.m[1]);
  std::ranges::copy(header.srow_z, matrix.m[2]);
  return matrix;
}

void place(Geometry& geometry, const mat44& matrix) {
  const auto column = [&](int index) {
    Vector lps{};
    for (int row = 0; row < 3; ++row) lps[row] = ras_to_lps[row] * matrix.m[row][index] + 0.0;
    return lps;
  };
  geometry.origin = column(3);
  for (int axis = 0; axis < 3; ++axis) {
    const double step = length(column(axis));
    if (step == 0 && axis == 2 && geometry.size[2] == 1) {
      set_axis(geometry, 2, cross(axis_of(geometry, 0), axis_of(geometry, 1)));
      continue;
    }
    // Where pixdim agrees with the matrix, it is the same number with less rounding in it.
    if (std::abs(geometry.spacing[axis] - step) > 1e-6 * step) geometry.spacing[axis] = step;
    set_axis(geometry, axis, normalised(column(axis)));
  }
}

Geometry geometry_of(const Header& header) {
  Geometry geometry;
  for (int axis = 0; axis < 3; ++axis) {
    geometry.size[axis] = header.extent(axis + 1);
    const double spacing = std::abs(header.pixdim[axis + 1]);
    if (spacing > 0) geometry.spacing[axis] = spacing;
  }
  if (header.is_analyze()) return geometry;
  if (header.sform_code > 0 || header.qform_code > 0) place(geometry, voxel_to_ras(header));

  double unit = 1;
  if (XYZT_TO_SPACE(header.xyzt_units) == NIFTI_UNITS_METER) unit = millimetres_in("m");
  if (XYZT_TO_SPACE(header.xyzt_units) == NIFTI_UNITS_MICRON) unit = millimetres_in("um");
  geometry.spacing = geometry.spacing * unit;
  geometry.origin = geometry.origin * unit;
  return geometry;
}

const NiftiType& type_of(const Header& header) {
  const auto* const found = std::ranges::find(nifti_types, header.datatype, &NiftiType::code);
  if (found == nifti_types.end() || (found->components > 1 && header.extent(5) > 1))
    refuse("its pixel type, {}, is not supported", nifti_datatype_string(header.datatype));
  return *found;
}

/// A slope of 0 or NaN means that the values are not scaled. SPM scales Analyze the same way.
Rescale rescale_of(const Header& header) {
  if (header.scl_slope == 0 || !std::isfinite(header.scl_slope)) return {};
  return {header.scl_slope, std::isfinite(header.scl_inter) ? header.scl_inter : 0};
}

/// Vectors that the header calls displacements point in RAS, as the grid does.
template <class T>
Volume displacements_in_lps(const Volume& planes) {
  const std::int64_t end = planes.offset_in_planes(0, 2);
  return filtered(planes, [end](Reader& beneath, std::int64_t offset, std::span<std::byte> bytes) {
    beneath.read(offset, bytes);
    const std::int64_t count = std::clamp<std::int64_t>(end - offset, 0, std::ssize(bytes));
    for (T& value : values_in<T>(bytes.first(count))) value = -value;
  });
}

Volume open_voxels(const Header& header, const Storage& storage) {
  const std::int64_t volumes = header.extent(4) * header.extent(6) * header.extent(7);
  if (volumes != 1) refuse("it is a 4D image of {} volumes; only 2D and 3D are read", volumes);
  const NiftiType& type = type_of(header);
  const int components = type.components * static_cast<int>(header.extent(5));
  Volume stored = volume_in(storage, {geometry_of(header), type.type, components});
  if (type.components > 1) return stored;  // Colours are side by side, and never scaled.

  stored.planar = true;
  Volume planes = rescaled(header.swapped ? byte_swapped(stored) : stored, rescale_of(header));
  if (header.is_analyze() || header.intent_code != NIFTI_INTENT_DISPVECT || components == 1)
    return planes;
  if (planes.type.kind != ValueType::Kind::floating)
    refuse("a displacement field of integers is not supported");
  return planes.type.bytes == 4 ? displacements_in_lps<float>(planes)
                                : displacements_in_lps<double>(planes);
}

}  // namespace

Volume open_nifti(const fs::path& path) {
  const bool single_file = lower_case(role_of(path)) == ".nii";
  const Header header = read_header(single_file ? path : half_of_pair(path, ".hdr", ".HDR"));
  const auto skip = static_cast<std::int64_t>(header.vox_offset);
  if (single_file)
    return open_voxels(header, {.path = path,
                                .compression = compression_of(path),
                                .skip = std::max<std::int64_t>(skip, nifti_first_voxel)});
  // Raw voxels may begin with any bytes, so here only the name can tell of compression.
  const fs::path data = half_of_pair(path, ".img", ".IMG");
  const Compression compression = is_gz(data) ? Compression::gzip_or_zlib : Compression::none;
  return open_voxels(header, {.path = data, .compression = compression, .skip = skip});
}

}  // namespace voxlane::io
