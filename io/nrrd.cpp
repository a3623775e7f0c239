#include <NrrdIO.h>
#include <fmt/format.h>
#include <itkNrrdImageIO.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "decode.hpp"
#include "formats.hpp"
#include "input_file.hpp"
#include "itk_header.hpp"
#include "refuse.hpp"
#include "space.hpp"
#include "text.hpp"
#include "voxel_output.hpp"

namespace voxlane::io {
namespace {

namespace fs = std::filesystem;

/// The fields that itk::NrrdImageIO does not pass on.
struct NrrdHeader {
  std::unique_ptr<Nrrd, decltype(&nrrdNuke)> fields{nrrdNew(), nrrdNuke};
  std::unique_ptr<NrrdIoState, decltype(&nrrdIoStateNix)> storage{nrrdIoStateNew(), nrrdIoStateNix};
};

/// NrrdIO reports a stack of lines such as "[nrrd] function: cause", the root cause last.
std::string take_nrrd_error() {
  const std::unique_ptr<char, decltype(&std::free)> stack(biffGetDone(NRRD), std::free);
  const std::string_view lines = trimmed(stack.get());
  return std::string(between(lines.substr(lines.rfind('\n') + 1), ": ", '\n'));
}

/// Checks what NrrdIO would report obscurely. Returns the offset of the first byte after the
/// header.
std::int64_t scan_nrrd_header(const fs::path& path) {
  std::ifstream file = open_for_reading(path);
  std::string line;
  if (!std::getline(file, line) || !line.starts_with("NRRD")) refuse("it has no NRRD header");
  while (std::getline(file, line) && !trimmed(line).empty()) {
    if (!line.starts_with("data file: ") && !line.starts_with("datafile: ")) continue;
    const std::string name(trimmed(between(line, ": ", '\n')));
    if (name.starts_with("LIST") || name.find('%') != std::string::npos)
      refuse("voxels spread over several data files are not supported");
    data_file_of(path, name);
  }
  return file.eof() ? static_cast<std::int64_t>(fs::file_size(path)) : std::int64_t{file.tellg()};
}

NrrdHeader load_header(const fs::path& path) {
  NrrdHeader header;
  header.storage->skipData = 1;
  if (nrrdLoad(header.fields.get(), path.string().c_str(), header.storage.get()) != 0)
    refuse("its NRRD header is not usable: {}", take_nrrd_error());
  // ITK mirrors the wrong axis of this space.
  if (header.fields->space == nrrdSpaceLeftAnteriorSuperior ||
      header.fields->space == nrrdSpaceLeftAnteriorSuperiorTime)
    refuse("the space left-anterior-superior is not supported");
  return header;
}

void convert_to_millimetres(Geometry& geometry, const Nrrd& fields) {
  std::array<unsigned, NRRD_DIM_MAX> axes{};
  const unsigned count = std::min(nrrdDomainAxesGet(&fields, axes.data()), 3U);
  const auto unit_of = [&](unsigned axis) {
    const char* unit =
        fields.spaceDim > 0 ? fields.spaceUnits[axis] : fields.axis[axes[axis]].units;
    return millimetres_in(unit ? unit : "");
  };
  for (unsigned axis = 0; axis < count; ++axis) {
    if (fields.spaceDim > 0 && unit_of(axis) != unit_of(0))
      refuse("its space units differ from one another");
    geometry.spacing[axis] *= unit_of(axis);
    geometry.origin[axis] *= unit_of(axis);
  }
}

/// ITK does this only for a space without time.
void convert_ras_to_lps(Geometry& geometry) {
  const auto turned = [](const Vector& v) { return Vector{0 - v[0], 0 - v[1], v[2]}; };
  geometry.origin = turned(geometry.origin);
  for (int axis = 0; axis < 3; ++axis) set_axis(geometry, axis, turned(axis_of(geometry, axis)));
}

/// Whether each component is a whole plane. Otherwise a voxel's components lie side by side.
bool is_planar(const Nrrd& fields, const Layout& layout) {
  std::array<unsigned, NRRD_DIM_MAX> axes{};
  if (nrrdRangeAxesGet(&fields, axes.data()) == 0) return false;
  if ((axes[0] != 0 && axes[0] != fields.dim - 1) ||
      std::cmp_not_equal(fields.axis[axes[0]].size, layout.components))
    refuse("its arrangement of components is not supported");
  return axes[0] != 0;
}

Volume open_voxels(const fs::path& path, std::int64_t offset, const NrrdIoState& storage,
                   const Layout& layout) {
  const bool gzip = storage.encoding == nrrdEncodingGzip;
  if (!gzip && storage.encoding != nrrdEncodingRaw)
    refuse("its encoding is {}; only raw and gzip are read", storage.encoding->name);
  if (storage.lineSkip > 0) refuse("the field \"line skip\" is not supported");
  // A byte skip of -1 puts the voxels at the very end.
  if (storage.byteSkip < 0 && (gzip || storage.byteSkip != -1))
    refuse("its negative \"byte skip\" is not supported");
  if (storage.byteSkip < 0)
    offset = std::max(offset, static_cast<std::int64_t>(fs::file_size(path)) - layout.byte_count());

  const Volume volume = volume_in({path, gzip ? Compression::gzip_or_zlib : Compression::none,
                                   offset, std::max<std::int64_t>(storage.byteSkip, 0)},
                                  layout);
  return storage.endian != airMyEndian() ? byte_swapped(volume) : volume;
}

std::string nrrd_header_for(const Layout& layout) {
  const Geometry& geometry = layout.geometry;
  const int dimension = dimension_in_file(geometry);
  const auto tuple = [&](const Vector& vector) {
    return fmt::format("({})", fmt::join(std::span(vector).first(dimension), ","));
  };
  const bool is_vector = layout.components > 1;
  std::string sizes = is_vector ? fmt::format(" {}", layout.components) : "";
  std::string directions = is_vector ? " none" : "";
  std::string kinds = is_vector ? " vector" : "";
  for (int axis = 0; axis < dimension; ++axis) {
    sizes += fmt::format(" {}", geometry.size[axis]);
    directions += fmt::format(" {}", tuple(axis_of(geometry, axis) * geometry.spacing[axis]));
    kinds += " domain";
  }
  return fmt::format(
      "NRRD0004\ntype: {}\ndimension: {}\n{}\nsizes:{}\nspace directions:{}\nkinds:{}\n"
      "endian: {}\nencoding: raw\nspace origin: {}\n\n",
      c_name_of(layout.type), is_vector ? dimension + 1 : dimension,
      dimension == 3 ? "space: left-posterior-superior" : "space dimension: 2", sizes, directions,
      kinds, std::endian::native == std::endian::big ? "big" : "little", tuple(geometry.origin));
}

}  // namespace

Volume open_nrrd(const fs::path& path) {
  const std::int64_t header_bytes = scan_nrrd_header(path);
  auto lock = lock_itk();
  const NrrdHeader header = load_header(path);
  Layout layout = read_layout(*itk::NrrdImageIO::New(), path);
  lock.unlock();

  convert_to_millimetres(layout.geometry, *header.fields);
  if (header.fields->space == nrrdSpaceRightAnteriorSuperiorTime)
    convert_ras_to_lps(layout.geometry);
  const bool planes = is_planar(*header.fields, layout);
  const NrrdIoState& storage = *header.storage;
  Volume volume = storage.dataFNArr->len > 0
                      ? open_voxels(data_file_of(path, storage.dataFN[0]), 0, storage, layout)
                      : open_voxels(path, header_bytes, storage, layout);
  volume.planar = planes;
  return volume;
}

std::unique_ptr<Output> start_nrrd(const WriteRequest& request) {
  const std::string header = nrrd_header_for(request.layout);
  return start_raw(request.path, request.layout, std::as_bytes(std::span(header)));
}

}  // namespace voxlane::io
