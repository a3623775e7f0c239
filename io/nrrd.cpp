// NrrdIO parses the header. itk::NrrdImageIO is not used: it ignores units, mirrors the wrong axis
// of some spaces, and cannot tell time from space.

#include <NrrdIO.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "decode.hpp"
#include "formats.hpp"
#include "input_file.hpp"
#include "itk_lock.hpp"
#include "refuse.hpp"
#include "space.hpp"
#include "text.hpp"
#include "voxel_output.hpp"

namespace voxlane::io {
namespace {

namespace fs = std::filesystem;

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

/// NrrdIO quotes a line that it cannot parse into a buffer of 1 KiB, whatever its length.
void check_length(const std::string& line, const std::string& field) {
  constexpr std::size_t longest = 800;
  if (line.size() <= longest || line.starts_with('#') || field == "content") return;
  const bool is_key_and_value = !field.starts_with(":=") && field.find(":=") != std::string::npos;
  if (!is_key_and_value) refuse("its NRRD header has a field of over {} characters", longest);
}

/// Checks what NrrdIO would report obscurely. Returns the offset of the first byte after the
/// header.
std::int64_t scan_nrrd_header(const fs::path& path) {
  std::ifstream file = open_for_reading(path);
  std::string line;
  if (!std::getline(file, line) || !line.starts_with("NRRD") || line.size() > 16)
    refuse("it has no NRRD header");
  while (std::getline(file, line) && !trimmed(line).empty()) {
    const std::string field = lower_case(line.substr(0, line.find(": ")));
    check_length(line, field);
    if (field != "data file" && field != "datafile") continue;
    const std::string name(trimmed(between(line, ": ", '\n')));
    if (name.starts_with("LIST") || name.find('%') != std::string::npos)
      refuse("voxels spread over several data files are not supported");
    data_file_of(path, name);
  }
  return file.eof() ? static_cast<std::int64_t>(fs::file_size(path)) : std::int64_t{file.tellg()};
}

NrrdHeader load_header(const fs::path& path) {
  const ItkLock lock;
  NrrdHeader header;
  if (!header.fields || !header.storage) throw std::bad_alloc();
  header.storage->skipData = 1;
  if (nrrdLoad(header.fields.get(), path.string().c_str(), header.storage.get()) != 0)
    refuse("its NRRD header is not usable: {}", take_nrrd_error());
  return header;
}

/// What each of the file's axes is.
struct NrrdAxes {
  std::vector<unsigned> space;
  std::optional<unsigned> components;
  std::vector<unsigned> time;
};

bool has_direction(const Nrrd& fields, unsigned axis) {
  // The fourth coordinate of a space is time.
  const std::span direction(fields.axis[axis].spaceDirection, std::min(fields.spaceDim, 3U));
  return std::ranges::any_of(direction, [](double part) { return std::abs(part) > 0; });
}

NrrdAxes axes_of(const Nrrd& fields) {
  bool has_directions = false;
  for (unsigned axis = 0; axis < fields.dim; ++axis) has_directions |= has_direction(fields, axis);
  std::array<unsigned, NRRD_DIM_MAX> domain_axes{};
  // Frames in time are slices, as long as they are the only third axis.
  const bool stacks_time = nrrdDomainAxesGet(&fields, domain_axes.data()) <= 3;
  NrrdAxes axes;
  for (unsigned axis = 0; axis < fields.dim; ++axis) {
    const int kind = fields.axis[axis].kind;
    const bool is_domain = kind == nrrdKindUnknown || nrrdKindIsDomain(kind) != 0;
    const bool is_frames = is_domain && stacks_time && axes.space.size() == 2;
    const bool is_space = has_directions ? has_direction(fields, axis) || is_frames
                                         : is_domain && (kind != nrrdKindTime || stacks_time);
    if (is_space && axes.space.size() < 3 && axes.time.empty()) {
      axes.space.push_back(axis);
    } else if (!axes.components && (axis == 0 || (!is_domain && axis == fields.dim - 1))) {
      axes.components = axis;
    } else if (!axes.space.empty() && (axes.space.size() == 3 || !is_space)) {
      axes.time.push_back(axis);
    } else {
      refuse("its arrangement of components is not supported");
    }
  }
  if (axes.space.empty()) refuse("it has no axis in space");
  return axes;
}

/// What each coordinate is multiplied by.
Vector signs_to_lps(int space) {
  if (space == nrrdSpaceRightAnteriorSuperior || space == nrrdSpaceRightAnteriorSuperiorTime)
    return {-1, -1, 1};
  if (space == nrrdSpaceLeftAnteriorSuperior || space == nrrdSpaceLeftAnteriorSuperiorTime)
    return {1, -1, 1};
  return {1, 1, 1};
}

/// A vector of the file's space, in LPS millimetres.
Vector in_lps(const Nrrd& fields, const double* coordinates) {
  Vector lps{};
  for (unsigned row = 0; row < std::min(fields.spaceDim, 3U); ++row) {
    const char* unit = fields.spaceUnits[row];
    lps[row] =
        signs_to_lps(fields.space)[row] * coordinates[row] * millimetres_in(unit ? unit : "");
  }
  return lps + Vector{};  // Turns -0 into 0.
}

/// For an axis that has a spacing, or a minimum, in place of a direction.
double millimetres_along(const Nrrd& fields, const NrrdAxes& axes, int axis) {
  const NrrdAxisInfo& info = fields.axis[axes.space[axis]];
  const char* unit = info.units ? info.units : fields.spaceUnits[axis];
  return info.kind == nrrdKindTime || !unit ? 1 : millimetres_in(unit);
}

void place_axis(Geometry& geometry, const Nrrd& fields, const NrrdAxes& axes, int axis) {
  const NrrdAxisInfo& info = fields.axis[axes.space[axis]];
  geometry.size[axis] = static_cast<std::int64_t>(info.size);
  if (has_direction(fields, axes.space[axis])) {
    const Vector step = in_lps(fields, info.spaceDirection);
    geometry.spacing[axis] = length(step);
    return set_axis(geometry, axis, normalised(step));
  }
  // Samples lie in the middle of cells, unless the header says that they are nodes.
  const bool is_node = info.center == nrrdCenterNode;
  double step = info.spacing;
  if (std::isnan(step))
    step = (info.max - info.min) / static_cast<double>(is_node ? info.size - 1 : info.size);
  if (!std::isfinite(step)) step = 1;
  const double unit = millimetres_along(fields, axes, axis);
  geometry.spacing[axis] = std::abs(step) * unit;
  set_axis(geometry, axis, axis_of(geometry, axis) * std::copysign(1.0, step));
  if (std::isfinite(info.min)) geometry.origin[axis] = (info.min + (is_node ? 0 : step / 2)) * unit;
}

Layout layout_in(const Nrrd& fields, const NrrdAxes& axes) {
  if (fields.type == nrrdTypeBlock) refuse("its pixel type is not supported");
  using enum ValueType::Kind;
  const auto integer = nrrdTypeIsUnsigned[fields.type] != 0 ? unsigned_integer : signed_integer;
  Layout layout{{},
                {nrrdTypeIsIntegral[fields.type] != 0 ? integer : floating,
                 static_cast<int>(nrrdElementSize(&fields))}};
  if (axes.components) {
    const std::size_t count = fields.axis[*axes.components].size;
    if (count > std::numeric_limits<int>::max()) refuse("its header gives {} components", count);
    layout.components = static_cast<int>(count);
  }
  Geometry& geometry = layout.geometry;
  for (int axis = 0; axis < std::ssize(axes.space); ++axis)
    place_axis(geometry, fields, axes, axis);
  if (fields.spaceDim > 0 && !std::isnan(fields.spaceOrigin[0]))
    geometry.origin = in_lps(fields, fields.spaceOrigin);
  const bool is_flat =
      axes.space.size() == 2 || (axes.space.size() == 3 && has_direction(fields, axes.space[1]) &&
                                 !has_direction(fields, axes.space[2]));
  if (is_flat && fields.spaceDim > 2)
    set_axis(geometry, 2, normalised(cross(axis_of(geometry, 0), axis_of(geometry, 1))));
  return layout;
}

std::int64_t after_lines(const fs::path& path, std::int64_t offset, unsigned count) {
  std::ifstream file = open_for_reading(path);
  file.seekg(offset);
  for (; count > 0 && file.good(); --count)
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  if (!file.good()) refuse("it is truncated within the lines that it skips");
  return file.tellg();
}

Volume open_voxels(const fs::path& path, std::int64_t offset, const NrrdIoState& storage,
                   const Layout& layout) {
  const bool gzip = storage.encoding == nrrdEncodingGzip;
  if (!gzip && storage.encoding != nrrdEncodingRaw)
    refuse("its encoding is {}; only raw and gzip are read", storage.encoding->name);
  if (storage.lineSkip > 0) offset = after_lines(path, offset, storage.lineSkip);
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

Contents open_nrrd(const fs::path& path) {
  const std::int64_t header_bytes = scan_nrrd_header(path);
  const NrrdHeader header = load_header(path);
  const NrrdAxes axes = axes_of(*header.fields);
  const Layout layout = layout_in(*header.fields, axes);
  std::int64_t time_points = 1;
  for (const unsigned axis : axes.time)
    time_points =
        product_of({time_points, static_cast<std::int64_t>(header.fields->axis[axis].size)});

  Layout whole = layout;
  whole.geometry.size[2] = product_of({layout.geometry.size[2], time_points});
  const NrrdIoState& storage = *header.storage;
  Volume all = storage.dataFNArr->len > 0
                   ? open_voxels(data_file_of(path, storage.dataFN[0]), 0, storage, whole)
                   : open_voxels(path, header_bytes, storage, whole);
  all.planar = axes.components.value_or(0) > 0;
  const std::int64_t block_bytes = layout.byte_count() / (all.planar ? layout.components : 1);
  return contents_of(layout.geometry.size, time_points, [=](std::int64_t time) {
    return picked(all, layout, block_bytes,
                  [=](std::int64_t plane) { return time + time_points * plane; });
  });
}

std::unique_ptr<Output> start_nrrd(const WriteRequest& request) {
  const std::string header = nrrd_header_for(request.layout);
  return start_raw(request.path, request.layout, std::as_bytes(std::span(header)));
}

}  // namespace voxlane::io
