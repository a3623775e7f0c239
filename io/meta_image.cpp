// ITK interprets the header. voxlane moves the voxels itself, because ITK loads some truncated
// files and reports success after writing to a full disk.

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
#include "itk_lock.hpp"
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

/// MetaIO keeps these in an int, through a cast that wraps round.
void check_counts(const Fields& fields) {
  for (const char* key : {"DimSize", "ElementNumberOfChannels", "HeaderSize"}) {
    std::istringstream words(fields.contains(key) ? fields.at(key) : "");
    for (std::string word; words >> word;)
      if (std::abs(parse_number(word)) > std::numeric_limits<int>::max())
        refuse("its {} gives an impossible size, {}", key, word);
  }
}

/// MetaIO copies these into short arrays without looking at their length.
void check_line_length(const std::string& key, const std::string& value) {
  constexpr std::size_t longest = 254;
  constexpr std::array short_texts{
      "ObjectType", "ObjectSubType",   "Comment",       "Name",
      "Modality",   "AcquisitionDate", "DistanceUnits", "AnatomicalOrientation"};
  if (key.size() > longest || (value.size() > longest && std::ranges::count(short_texts, key) > 0))
    refuse("its MetaImage header has a field of over {} characters", longest);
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
    check_line_length(key, fields[key]);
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
  check_counts(fields);
  const std::string& unit = fields["DistanceUnits"];
  return {file.eof() ? static_cast<std::int64_t>(fs::file_size(path)) : std::int64_t{file.tellg()},
          unit == "?" ? 1 : millimetres_in(unit)};
}

ValueType value_type_in(const itk::ImageIOBase& reader) {
  using enum itk::IOComponentEnum;
  const auto with = [&](ValueType::Kind kind) {
    return ValueType{kind, static_cast<int>(reader.GetComponentSize())};
  };
  switch (reader.GetComponentType()) {
    case UCHAR:
    case USHORT:
    case UINT:
    case ULONG:
    case ULONGLONG:
      return with(ValueType::Kind::unsigned_integer);
    case CHAR:
    case SHORT:
    case INT:
    case LONG:
    case LONGLONG:
      return with(ValueType::Kind::signed_integer);
    case FLOAT:
    case DOUBLE:
      return with(ValueType::Kind::floating);
    default:
      refuse("its pixel type is not supported");
  }
}

Geometry geometry_in(const itk::ImageIOBase& reader) {
  const unsigned dimension = reader.GetNumberOfDimensions();
  Geometry geometry;
  const int spatial = std::min(static_cast<int>(dimension), 3);
  for (int axis = 0; axis < spatial; ++axis) {
    geometry.size[axis] = static_cast<std::int64_t>(reader.GetDimensions(axis));
    geometry.origin[axis] = reader.GetOrigin(axis);
    Vector direction{};
    std::copy_n(reader.GetDirection(axis).begin(), spatial, direction.begin());
    // A negative spacing is a flipped axis.
    geometry.spacing[axis] = std::abs(reader.GetSpacing(axis));
    set_axis(geometry, axis, direction * std::copysign(1.0, reader.GetSpacing(axis)));
  }
  return geometry;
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

Contents open_meta_image(const fs::path& path) {
  const auto [header_bytes, millimetres] = scan_header(path);
  const auto reader = itk::MetaImageIO::New();
  reader->SetFileName(path.string());
  try {
    const ItkLock lock;
    reader->ReadImageInformation();
  } catch (const itk::ExceptionObject&) {
    refuse("its header does not describe an image that ITK can place");
  }
  Layout layout{geometry_in(*reader), value_type_in(*reader),
                static_cast<int>(reader->GetNumberOfComponents())};
  std::int64_t time_points = 1;
  for (unsigned axis = 0; axis < reader->GetNumberOfDimensions(); ++axis) {
    if (axis < 3) {
      layout.geometry.spacing[axis] *= millimetres;
      layout.geometry.origin[axis] *= millimetres;
    } else {
      time_points =
          product_of({time_points, static_cast<std::int64_t>(reader->GetDimensions(axis))});
    }
  }
  Layout whole = layout;
  whole.geometry.size[2] = product_of({layout.geometry.size[2], time_points});
  const Volume all = open_voxels(path, header_bytes, *reader->GetMetaImagePointer(), whole);
  return contents_of(layout.geometry.size, time_points, [=](std::int64_t time) {
    return picked(all, layout, layout.byte_count(), [time](std::int64_t) { return time; });
  });
}

std::unique_ptr<Output> start_meta_image(const WriteRequest& request) {
  constexpr int limit = std::numeric_limits<int>::max();
  if (std::ranges::max(request.layout.geometry.size) > limit)
    refuse("MetaImage holds at most {} voxels along an axis; write .nrrd", limit);
  const std::string header = header_for(request.layout);
  return start_raw(request.path, request.layout, std::as_bytes(std::span(header)));
}

}  // namespace voxlane::io
