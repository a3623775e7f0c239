#include <algorithm>
#include <cstring>
#include <limits>
#include <vector>

#include "formats.hpp"
#include "gzip.hpp"
#include "nifti.hpp"
#include "refuse.hpp"
#include "space.hpp"
#include "voxel_output.hpp"

namespace voxlane::io {
namespace {

/// Sets both the sform and the qform, so that readers agree whichever they prefer.
void set_placement(nifti_1_header& header, const Geometry& geometry) {
  mat44 matrix{};
  for (int row = 0; row < 3; ++row) {
    for (int axis = 0; axis < 3; ++axis)
      matrix.m[row][axis] = static_cast<float>(ras_to_lps[row] * axis_of(geometry, axis)[row] *
                                               geometry.spacing[axis]);
    matrix.m[row][3] = static_cast<float>(ras_to_lps[row] * geometry.origin[row]);
  }
  std::ranges::copy(matrix.m[0], header.srow_x);
  std::ranges::copy(matrix.m[1], header.srow_y);
  std::ranges::copy(matrix.m[2], header.srow_z);
  nifti_mat44_to_quatern(matrix, &header.quatern_b, &header.quatern_c, &header.quatern_d,
                         &header.qoffset_x, &header.qoffset_y, &header.qoffset_z, nullptr, nullptr,
                         nullptr, &header.pixdim[0]);
  header.sform_code = header.qform_code = NIFTI_XFORM_SCANNER_ANAT;
  header.xyzt_units = NIFTI_UNITS_MM;
}

std::array<std::byte, nifti_first_voxel> nifti_header_for(const Layout& layout) {
  constexpr short limit = std::numeric_limits<short>::max();
  if (std::ranges::max(layout.geometry.size) > limit || layout.components > limit)
    refuse("NIfTI holds at most {} voxels along an axis; write .nrrd or .mha", limit);

  nifti_1_header header{};
  header.sizeof_hdr = sizeof header;
  std::ranges::copy("n+1", header.magic);
  header.vox_offset = nifti_first_voxel;
  header.datatype = std::ranges::find(nifti_types, layout.type, &NiftiType::type)->code;
  header.bitpix = static_cast<short>(8 * layout.type.bytes);
  header.scl_slope = 1;

  std::ranges::fill(header.dim, 1);
  std::ranges::fill(header.pixdim, 1);
  header.dim[0] = static_cast<short>(dimension_in_file(layout.geometry));
  for (int axis = 0; axis < 3; ++axis) {
    header.dim[axis + 1] = static_cast<short>(layout.geometry.size[axis]);
    header.pixdim[axis + 1] = static_cast<float>(layout.geometry.spacing[axis]);
  }
  if (layout.components > 1) {
    header.dim[0] = 5;
    header.dim[5] = static_cast<short>(layout.components);
    header.intent_code = NIFTI_INTENT_VECTOR;
  }
  set_placement(header, layout.geometry);

  std::array<std::byte, nifti_first_voxel> bytes{};
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

/// NIfTI keeps each component as a whole plane. All of them grow at once.
class PlanarOutput : public Output {
 public:
  PlanarOutput(const WriteRequest& request, std::span<const std::byte> header)
      : layout_(request.layout), file_(request.path, nifti_first_voxel + layout_.byte_count()) {
    file_.write(header);
  }

  void write(std::span<const std::byte> voxels) override {
    plane_.resize(voxels.size() / layout_.components);
    for (int component = 0; component < layout_.components; ++component) {
      extract_component(layout_, component, voxels, plane_);
      file_.seek(nifti_first_voxel + layout_.offset_in_planes(written_, component));
      file_.write(plane_);
    }
    written_ += std::ssize(voxels);
  }

  void commit() override { file_.commit(); }

 private:
  Layout layout_;
  OutputFile file_;
  std::vector<std::byte> plane_;
  std::int64_t written_ = 0;
};

}  // namespace

std::unique_ptr<Output> start_nifti(const WriteRequest& request) {
  const auto header = nifti_header_for(request.layout);
  if (request.layout.components > 1) return std::make_unique<PlanarOutput>(request, header);
  return start_raw(request.path, request.layout, header);
}

std::unique_ptr<Output> start_nifti_gz(const WriteRequest& request) {
  return start_gzip(request.path, nifti_header_for(request.layout), request.threads);
}

}  // namespace voxlane::io
