#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "decode.hpp"
#include "formats.hpp"
#include "input_file.hpp"
#include "nifti.hpp"
#include "nifti_header.hpp"
#include "refuse.hpp"
#include "space.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

namespace fs = std::filesystem;

using Matrix = std::array<std::array<double, 4>, 3>;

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
  const fs::path stem = is_gz(path) ? fs::path(path).replace_extension() : path;
  const auto named = [&](const std::string& other) {
    return fs::path(stem).replace_extension(other);
  };
  const bool is_lower = role == lower_case(role);
  // A half that is written like this one comes first.
  for (const std::string& other : {is_lower ? lower : upper, is_lower ? upper : lower}) {
    for (const fs::path& ending : {is_gz(path) ? path.extension() : "", {}, {".gz"}, {".GZ"}})
      if (fs::path half = named(other) += ending; fs::exists(half)) return half;
  }
  refuse("its other half, {}, is missing", named(is_lower ? lower : upper).filename().string());
}

double spacing_along(const NiftiHeader& header, int axis) {
  const double spacing = std::abs(header.pixdim[axis + 1]);
  return spacing > 0 ? spacing : 1;
}

/// The sform wins over the qform, as in nibabel, FSL and SPM: registration updates only the sform.
Matrix voxel_to_ras(const NiftiHeader& header) {
  if (header.sform_code > 0) return header.srow;
  const auto [b, c, d] = header.quatern;
  const mat44 rotation =
      nifti_quatern_to_mat44(static_cast<float>(b), static_cast<float>(c), static_cast<float>(d), 0,
                             0, 0, 1, 1, 1, header.pixdim[0] < 0 ? -1 : 1);
  Matrix matrix{};
  for (int row = 0; row < 3; ++row) {
    for (int axis = 0; axis < 3; ++axis)
      matrix[row][axis] = rotation.m[row][axis] * spacing_along(header, axis);
    matrix[row][3] = header.qoffset[row];
  }
  return matrix;
}

void place(Geometry& geometry, const Matrix& matrix) {
  const auto column = [&](int index) {
    Vector lps{};
    for (int row = 0; row < 3; ++row) lps[row] = ras_to_lps[row] * matrix[row][index] + 0.0;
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

Geometry geometry_of(const NiftiHeader& header) {
  Geometry geometry;
  for (int axis = 0; axis < 3; ++axis) {
    geometry.size[axis] = header.extent(axis + 1);
    geometry.spacing[axis] = spacing_along(header, axis);
  }
  if (header.is_analyze) return geometry;
  if (header.sform_code > 0 || header.qform_code > 0) place(geometry, voxel_to_ras(header));

  double unit = 1;
  if (XYZT_TO_SPACE(header.xyzt_units) == NIFTI_UNITS_METER) unit = millimetres_in("m");
  if (XYZT_TO_SPACE(header.xyzt_units) == NIFTI_UNITS_MICRON) unit = millimetres_in("um");
  geometry.spacing = geometry.spacing * unit;
  geometry.origin = geometry.origin * unit;
  return geometry;
}

const NiftiType& type_of(const NiftiHeader& header) {
  const auto* const found = std::ranges::find(nifti_types, header.datatype, &NiftiType::code);
  if (found == nifti_types.end() || (found->components > 1 && header.extent(5) > 1))
    refuse("its pixel type, {}, is not supported", nifti_datatype_string(header.datatype));
  return *found;
}

/// A slope of 0 or NaN means that the values are not scaled. SPM scales Analyze the same way.
Rescale rescale_of(const NiftiHeader& header) {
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

/// The fifth axis holds components. The fourth, and the rarely used sixth and seventh, count time.
std::int64_t time_points_in(const NiftiHeader& header) {
  return product_of({header.extent(4), header.extent(6), header.extent(7)});
}

Volume stored_at(const NiftiHeader& header, const Storage& storage, std::int64_t time) {
  const NiftiType& type = type_of(header);
  const std::int64_t planes = header.extent(5);
  if (planes < 1 || planes > std::numeric_limits<int>::max())
    refuse("its header gives {} components", planes);
  const Layout layout{geometry_of(header), type.type, type.components * static_cast<int>(planes)};
  Layout whole = layout;
  whole.geometry.size[2] = product_of({layout.geometry.size[2], time_points_in(header)});
  Volume all = volume_in(storage, whole);
  if (whole == layout) return all;
  const std::int64_t inner = header.extent(4);
  return picked(all, layout, layout.byte_count() / planes, [=](std::int64_t plane) {
    return time % inner + inner * (plane + planes * (time / inner));
  });
}

Volume open_nifti_at(const NiftiHeader& header, const Storage& storage, std::int64_t time) {
  Volume stored = stored_at(header, storage, time);
  const NiftiType& type = type_of(header);
  const int components = stored.components;
  if (type.components > 1) return stored;  // Colours are side by side, and never scaled.

  stored.planar = true;
  Volume planes = rescaled(header.swapped ? byte_swapped(stored) : stored, rescale_of(header));
  if (header.is_analyze || header.intent_code != NIFTI_INTENT_DISPVECT || components == 1)
    return planes;
  if (planes.type.kind != ValueType::Kind::floating)
    refuse("a displacement field of integers is not supported");
  return planes.type.bytes == 4 ? displacements_in_lps<float>(planes)
                                : displacements_in_lps<double>(planes);
}

Storage storage_of(const fs::path& path, bool is_single_file, const NiftiHeader& header) {
  if (is_single_file)
    return {path, compression_of(path), 0, std::max(header.vox_offset, header.length)};
  // Raw voxels may begin with any bytes, so here only the name can tell of compression.
  const fs::path data = half_of_pair(path, ".img", ".IMG");
  return {data, is_gz(data) ? Compression::gzip_or_zlib : Compression::none, 0, header.vox_offset};
}

}  // namespace

Contents open_nifti(const fs::path& path) {
  const bool is_single_file = lower_case(role_of(path)) == ".nii";
  const fs::path header_path = is_single_file ? path : half_of_pair(path, ".hdr", ".HDR");
  InputFile file(std::make_shared<const OpenFile>(header_path), compression_of(header_path));
  const NiftiHeader header = read_nifti_header(file);
  const Storage storage = storage_of(path, is_single_file, header);
  // A file that lacks its later volumes is refused before one is asked for.
  return contents_of(stored_at(header, storage, 0).geometry.size, time_points_in(header),
                     std::bind_front(open_nifti_at, header, storage));
}

}  // namespace voxlane::io
