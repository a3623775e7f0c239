#include <fmt/format.h>
#include <itkMetaImageIO.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <sstream>
#include <string>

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

constexpr bool big_endian_machine = std::endian::native == std::endian::big;

using Fields = std::map<std::string, std::string>;

/// MetaIO fills a short list from whatever text follows it.
void check_lists(const Fields& fields, std::initializer_list<const char*> keys, double length) {
  for (const char* key : keys) {
    if (!fields.contains(key)) continue;
    std::istringstream words(fields.at(key));
    int count = 0;
    for (std::string word; words >> word; ++count) parse_number(word);
    if (count < length) refuse("its {} has {} numbers, not {}", key, count, length);
  }
}

struct Scan {
  /// The offset of the first byte after the header, whose last field is always ElementDataFile.
  std::int64_t header_bytes;
  /// The length of DistanceUnits, which ITK ignores.
  double millimetres;
};

/// Checks what MetaIO would complain of on standard error.
Scan scan_header(const fs::path& path) {
  std::ifstream file = open_for_reading(path);
  Fields fields;
  std::string line;
  while (!fields.contains("ElementDataFile") && std::getline(file, line)) {
    if (trimmed(line).empty()) continue;
    // MetaIO would take the next line's value for this one's, and lose that field.
    const std::size_t separator = line.find_first_of("=:");
    if (separator == std::string::npos) refuse("its MetaImage header has a line without \"=\"");
    const std::string key(trimmed(line.substr(0, separator)));
    if (key == "DimSize" && !fields.contains("NDims")) break;  // It must come first.
    fields[key] = trimmed(line.substr(separator + 1));
  }
  for (const char* required : {"NDims", "DimSize", "ElementType", "ElementDataFile"})
    if (fields[required].empty()) refuse("its MetaImage header has no {}", required);
  if (MET_ValueEnumType type{}; !MET_StringToType(fields["ElementType"].c_str(), &type))
    refuse("its ElementType, \"{}\", is not known", fields["ElementType"]);
  const double dimension = parse_number(fields["NDims"]);
  if (dimension < 1 || dimension > 10) refuse("its header gives {} dimensions", dimension);
  check_lists(fields, {"DimSize", "ElementSpacing", "ElementSize", "Offset", "Origin", "Position"},
              dimension);
  check_lists(fields, {"TransformMatrix", "Rotation", "Orientation"}, dimension * dimension);
  check_lists(fields,
              {"CenterOfRotation", "ElementNumberOfChannels", "HeaderSize", "CompressedDataSize"},
              1);
  const std::string& unit = fields["DistanceUnits"];
  return {file.eof() ? static_cast<std::int64_t>(fs::file_size(path)) : std::int64_t{file.tellg()},
          unit == "?" ? 1 : millimetres_in(unit)};
}

Volume open_voxels(const fs::path& path, std::int64_t header_bytes, const MetaImage& header,
                   const Layout& layout) {
  if (!header.BinaryData()) refuse("voxels stored as text are not supported");
  const std::string name = header.ElementDataFileName();
  if (name.starts_with("LIST") || name.find('%') != std::string::npos)
    refuse("voxels spread over several data files are not supported");

  const bool local = lower_case(name) == "local";
  const fs::path data = local ? path : data_file_of(path, name);
  std::int64_t offset = local ? header_bytes : 0;
  if (header.HeaderSize() > 0) offset = header.HeaderSize();
  // A HeaderSize of -1 puts the voxels at the very end.
  if (header.HeaderSize() == -1 && !header.CompressedData())
    offset = std::max(offset, static_cast<std::int64_t>(fs::file_size(data)) - layout.byte_count());

  const Volume volume = volume_in(
      {data, header.CompressedData() ? Compression::gzip_or_zlib : Compression::none, offset},
      layout);
  return header.BinaryDataByteOrderMSB() != big_endian_machine ? byte_swapped(volume) : volume;
}

std::string type_name(ValueType type) {
  if (type.kind == ValueType::Kind::floating) return type.bytes == 4 ? "MET_FLOAT" : "MET_DOUBLE";
  constexpr std::array widths{"CHAR", "SHORT", "INT"};
  return fmt::format("MET_{}{}", type.kind == ValueType::Kind::unsigned_integer ? "U" : "",
                     widths.at(type.bytes / 2));
}

std::string header_for(const Layout& layout) {
  const Geometry& geometry = layout.geometry;
  const int dimension = dimension_in_file(geometry);
  const auto list = [&](const auto& values) {
    return fmt::to_string(fmt::join(std::span(values).first(dimension), " "));
  };
  std::string axes;
  for (int axis = 0; axis < dimension; ++axis)
    axes += fmt::format(" {}", list(axis_of(geometry, axis)));
  return fmt::format(
      "ObjectType = Image\nNDims = {}\nBinaryData = True\nBinaryDataByteOrderMSB = {}\n"
      "CompressedData = False\nTransformMatrix ={}\nOffset = {}\nElementSpacing = {}\n"
      "DimSize = {}\nElementNumberOfChannels = {}\nElementType = {}\nElementDataFile = LOCAL\n",
      dimension, big_endian_machine ? "True" : "False", axes, list(geometry.origin),
      list(geometry.spacing), list(geometry.size), layout.components, type_name(layout.type));
}

}  // namespace

Volume open_meta_image(const fs::path& path) {
  const auto [header_bytes, millimetres] = scan_header(path);
  auto lock = lock_itk();
  const auto reader = itk::MetaImageIO::New();
  Layout layout = read_layout(*reader, path);
  lock.unlock();

  for (unsigned axis = 0; axis < std::min(reader->GetNumberOfDimensions(), 3U); ++axis) {
    layout.geometry.spacing[axis] *= millimetres;
    layout.geometry.origin[axis] *= millimetres;
  }
  return open_voxels(path, header_bytes, *reader->GetMetaImagePointer(), layout);
}

std::unique_ptr<Output> start_meta_image(const WriteRequest& request) {
  constexpr int limit = std::numeric_limits<int>::max();
  if (std::ranges::max(request.layout.geometry.size) > limit)
    refuse("MetaImage holds at most {} voxels along an axis; write .nrrd", limit);
  const std::string header = header_for(request.layout);
  return start_raw(request.path, request.layout, std::as_bytes(std::span(header)));
}

}  // namespace voxlane::io
