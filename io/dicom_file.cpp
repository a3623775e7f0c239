#include "dicom_file.hpp"

#include <gdcmPixmapReader.h>
#include <gdcmReader.h>
#include <gdcmSequenceOfItems.h>
#include <gdcmTrace.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <ranges>
#include <utility>

#include "formats.hpp"
#include "input_file.hpp"
#include "refuse.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

namespace fs = std::filesystem;
using gdcm::DataSet;

/// Group and element, from part 6 of the standard.
enum class Tag : std::uint32_t {
  image_type = 0x0008'0008,
  slice_thickness = 0x0018'0050,
  imager_pixel_spacing = 0x0018'1164,
  series_uid = 0x0020'000e,
  series_number = 0x0020'0011,
  position = 0x0020'0032,
  orientation = 0x0020'0037,
  plane_position = 0x0020'9113,
  plane_orientation = 0x0020'9116,
  samples_per_pixel = 0x0028'0002,
  photometric = 0x0028'0004,
  number_of_frames = 0x0028'0008,
  rows = 0x0028'0010,
  columns = 0x0028'0011,
  pixel_spacing = 0x0028'0030,
  bits_allocated = 0x0028'0100,
  bits_stored = 0x0028'0101,
  high_bit = 0x0028'0102,
  pixel_representation = 0x0028'0103,
  rescale_intercept = 0x0028'1052,
  rescale_slope = 0x0028'1053,
  modality_lut = 0x0028'3000,
  pixel_measures = 0x0028'9110,
  value_transformation = 0x0028'9145,
  dose_scaling = 0x3004'000e,
  shared_groups = 0x5200'9229,
  per_frame_groups = 0x5200'9230,
  pixel_data = 0x7fe0'0010,
};

gdcm::Tag to_gdcm(Tag tag) {
  return {static_cast<std::uint32_t>(tag)};
}

std::string_view bytes_in(const DataSet& set, Tag tag) {
  if (!set.FindDataElement(to_gdcm(tag))) return {};
  const gdcm::ByteValue* value = set.GetDataElement(to_gdcm(tag)).GetByteValue();
  return value ? std::string_view(value->GetPointer(), value->GetLength()) : std::string_view();
}

std::string_view text_in(const DataSet& set, Tag tag) {
  return trimmed(bytes_in(set, tag));
}

int short_in(const DataSet& set, Tag tag, std::uint16_t absent = 0) {
  const std::string_view bytes = bytes_in(set, tag);
  if (bytes.size() == sizeof absent) std::memcpy(&absent, bytes.data(), sizeof absent);
  return absent;
}

/// Exactly `count` numbers, or none.
std::vector<double> numbers_in(const DataSet& set, Tag tag, std::size_t count) {
  std::vector<double> numbers;
  for (const auto part : std::views::split(text_in(set, tag), '\\'))
    numbers.push_back(parse_number({part.begin(), part.end()}));
  if (!numbers.empty() && numbers.size() != count) refuse("a DICOM tag has too few or many values");
  return numbers;
}

std::vector<DataSet> items_in(const DataSet& set, Tag tag) {
  std::vector<DataSet> items;
  if (!set.FindDataElement(to_gdcm(tag))) return items;
  if (const auto sequence = set.GetDataElement(to_gdcm(tag)).GetValueAsSQ())
    for (const gdcm::Item& item : sequence->Items) items.push_back(item.GetNestedDataSet());
  return items;
}

/// Lets an enhanced file's functional groups override `tags`, which then read as a classic file's.
DataSet with_groups(DataSet tags, const DataSet& groups) {
  for (const Tag group : {Tag::plane_position, Tag::plane_orientation, Tag::pixel_measures,
                          Tag::value_transformation})
    for (const DataSet& item : items_in(groups, group))
      for (const gdcm::DataElement& element : item.GetDES()) tags.Replace(element);
  return tags;
}

DicomFrame frame_from(const DataSet& tags) {
  if (!items_in(tags, Tag::modality_lut).empty())
    refuse("a modality lookup table is not supported");
  DicomFrame frame;
  if (const auto p = numbers_in(tags, Tag::position, 3); !p.empty()) {
    frame.has_position = true;
    frame.position = {p[0], p[1], p[2]};
  }
  if (const auto o = numbers_in(tags, Tag::orientation, 6); !o.empty()) {
    frame.x_axis = {o[0], o[1], o[2]};
    frame.y_axis = {o[3], o[4], o[5]};
  }
  // The distance between rows comes first.
  for (const Tag tag : {Tag::imager_pixel_spacing, Tag::pixel_spacing})
    if (const auto s = numbers_in(tags, tag, 2); !s.empty()) frame.spacing = {s[1], s[0], 1};
  if (const double thickness = number_or(text_in(tags, Tag::slice_thickness), 0); thickness > 0)
    frame.spacing[2] = thickness;
  const double dose_scaling = number_or(text_in(tags, Tag::dose_scaling), 1);
  frame.rescale = {number_or(text_in(tags, Tag::rescale_slope), dose_scaling),
                   number_or(text_in(tags, Tag::rescale_intercept), 0)};
  return frame;
}

std::vector<DicomFrame> frames_in(const DataSet& file) {
  DataSet shared = file;
  for (const DataSet& groups : items_in(file, Tag::shared_groups))
    shared = with_groups(shared, groups);
  std::vector<DicomFrame> frames;
  for (const DataSet& groups : items_in(file, Tag::per_frame_groups))
    frames.push_back(frame_from(with_groups(shared, groups)));
  if (frames.empty()) frames.push_back(frame_from(shared));

  const double count = number_or(text_in(file, Tag::number_of_frames), 1);
  if (count != static_cast<double>(frames.size()))
    refuse("its {} frames do not each have a position", count);
  return frames;
}

Layout frame_layout_in(const DataSet& tags) {
  if (text_in(tags, Tag::image_type).find("MOSAIC") != std::string_view::npos)
    refuse("it is a Siemens mosaic, with slices tiled in one frame; convert it with dcm2niix");
  const std::string_view colours = text_in(tags, Tag::photometric);
  const int components = short_in(tags, Tag::samples_per_pixel, 1);
  const bool grey = (colours == "MONOCHROME1" || colours == "MONOCHROME2") && components == 1;
  if (!grey && (colours != "RGB" || components != 3))
    refuse("its colours are a palette or another model; only grey and RGB DICOM are read");
  const int bits = short_in(tags, Tag::bits_allocated);
  if (bits != 8 && bits != 16 && bits != 32) refuse("its {}-bit pixel type is not supported", bits);
  const int used = short_in(tags, Tag::bits_stored);
  if (used > bits || short_in(tags, Tag::high_bit) != used - 1)
    refuse("its Bits Stored and High Bit do not agree");
  const auto kind = short_in(tags, Tag::pixel_representation) == 0
                        ? ValueType::Kind::unsigned_integer
                        : ValueType::Kind::signed_integer;
  return {{.size = {short_in(tags, Tag::columns), short_in(tags, Tag::rows), 1}},
          {kind, bits / 8},
          components};
}

/// GDCM sizes its buffers by the tags, and lets a JPEG or JPEG-LS frame header overrun them.
void check_jpeg_header(std::string_view data, const Layout& layout) {
  const auto byte = [&](std::size_t at) { return int{static_cast<unsigned char>(data[at])}; };
  const auto word = [&](std::size_t at) { return 256 * byte(at) + byte(at + 1); };
  if (!data.starts_with("\xff\xd8\xff")) return;
  for (std::size_t at = 2; at + 10 <= data.size() && byte(at) == 0xff;) {
    const int marker = byte(at + 1);
    if (marker == 0xf7 || (marker >= 0xc0 && marker <= 0xc3)) {
      if (byte(at + 4) < 2 || byte(at + 4) > std::min(8 * layout.type.bytes, 16) ||
          word(at + 5) != layout.geometry.size[1] || word(at + 7) != layout.geometry.size[0] ||
          byte(at + 9) != layout.components)
        refuse("its JPEG data does not have the precision or size that its tags give");
      return;
    }
    at += marker == 0xff ? 1 : 2 + word(at + 2);
  }
}

/// Compressed pixels are a run of items, each with a tag and a length, closed by a delimiter.
void check_fragments(std::istream& stream, const Layout& layout) {
  std::array<std::uint32_t, 2> tag_and_length{};
  constexpr std::uint32_t item = 0xe000'fffe;
  constexpr std::uint32_t delimiter = 0xe0dd'fffe;
  do {
    // Only a few tables come before the frame header.
    std::string start(std::min(tag_and_length[1], 4096U), '\0');
    if (stream.read(start.data(), std::ssize(start))) check_jpeg_header(start, layout);
    stream.seekg(tag_and_length[1] - std::ssize(start), std::ios::cur);
    stream.read(reinterpret_cast<char*>(tag_and_length.data()), sizeof tag_and_length);
  } while (stream && tag_and_length[0] == item);
  if (!stream || tag_and_length[0] != delimiter) refuse("its pixel data is truncated");
}

/// GDCM fails an assertion on an undefined length where the standard allows none. Walks the
/// elements, into sequences too, for as long as they are explicit-VR little-endian.
void check_elements(std::ifstream stream) {
  struct {
    std::uint16_t group, element;
    std::array<char, 2> vr;
    std::uint16_t length;
  } head{};
  if (!stream.seekg(128).read(reinterpret_cast<char*>(&head), 4) ||
      std::memcmp(&head, "DICM", 4) != 0)
    return;
  while (stream.read(reinterpret_cast<char*>(&head), sizeof head)) {
    if (head.group == 0xfffe) continue;  // An item or a delimiter.
    const std::string vr(head.vr.begin(), head.vr.end());
    if (gdcm::Tag(head.group, head.element) == to_gdcm(Tag::pixel_data) ||
        !gdcm::VR::IsValid(vr.c_str()))
      return;
    std::uint32_t length = head.length;
    if (gdcm::VR::GetLength(gdcm::VR::GetVRType(vr.c_str())) == sizeof length)
      stream.read(reinterpret_cast<char*>(&length), sizeof length);
    if (vr == "SQ") continue;
    if (gdcm::VL(length).IsUndefined() && vr != "UN")
      refuse("its element ({:04x},{:04x}) is damaged", head.group, head.element);
    stream.seekg(length, std::ios::cur);
  }
}

void silence_gdcm() {
  static std::once_flag once;
  std::call_once(once, [] {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
  });
}

}  // namespace

bool is_dicom(const fs::path& path) {
  std::array<char, 132> start{};
  open_for_reading(path).read(start.data(), start.size());
  const std::string_view text(start.data(), start.size());
  // Older files have no preamble, and begin at once with a low tag of group 8.
  return text.ends_with("DICM") || (text.starts_with({"\x08\0", 2}) && text[3] == 0);
}

std::optional<DicomFile> inspect_dicom(const fs::path& path) {
  silence_gdcm();
  const FileState state = state_of(path);
  check_elements(open_for_reading(path));
  std::ifstream stream = open_for_reading(path);
  // Left to itself, GDCM fails an assertion at some unexpected ends of file.
  stream.exceptions(std::ios::failbit);
  gdcm::Reader reader;
  reader.SetStream(stream);
  const bool at_pixels = reader.ReadUpToTag(to_gdcm(Tag::pixel_data), {to_gdcm(Tag::pixel_data)});
  stream.exceptions({});
  const DataSet& tags = reader.GetFile().GetDataSet();
  const gdcm::FileMetaInformation& meta = reader.GetFile().GetHeader();
  if (short_in(tags, Tag::rows) == 0) {
    // An image that was cut short must not pass for a report, and drop out of its series.
    const gdcm::MediaStorage storage = meta.GetMediaStorage();
    if (!storage.IsUndefined() && !gdcm::MediaStorage::IsImage(storage)) return std::nullopt;
  }
  if (!at_pixels || !stream) refuse("it is truncated, or DICOM without pixel data");

  DicomFile file{path,
                 state,
                 std::string(text_in(tags, Tag::series_uid)),
                 number_or(text_in(tags, Tag::series_number), 0),
                 frame_layout_in(tags),
                 short_in(tags, Tag::bits_stored),
                 frames_in(tags)};
  const gdcm::TransferSyntax& syntax = meta.GetDataSetTransferSyntax();
  const std::int64_t promised = file.frame_layout.byte_count() * std::ssize(file.frames);
  const std::int64_t stored = state.size - stream.tellg();
  if (syntax.IsEncapsulated()) {
    check_fragments(stream, file.frame_layout);
  } else {
    check_file_holds(promised, stored);
  }
  return file;
}

Raster decode_dicom(const DicomFile& file) {
  // GDCM must not meet a file that has not been inspected.
  if (state_of(file.path) != file.state) refuse_as_changed();
  std::ifstream stream = open_for_reading(file.path);
  gdcm::PixmapReader reader;
  reader.SetStream(stream);
  if (!reader.Read()) refuse("its pixel data cannot be parsed");

  const gdcm::Pixmap& pixmap = reader.GetPixmap();
  Layout layout = file.frame_layout;
  layout.geometry.size[2] = std::ssize(file.frames);
  const gdcm::ByteValue* plain = pixmap.GetDataElement().GetByteValue();
  if (std::cmp_not_equal(pixmap.GetBufferLength(), layout.byte_count()) ||
      (plain != nullptr && std::cmp_less(std::uint32_t{plain->GetLength()}, layout.byte_count())))
    refuse("its pixel data does not have the size that its tags give");
  Raster decoded(layout);
  if (!pixmap.GetBuffer(decoded.values<char>().data())) refuse("its pixel data cannot be decoded");

  if (layout.components == 1 || pixmap.GetPlanarConfiguration() != 1) return decoded;
  for (std::int64_t z = 0; z < layout.geometry.size[2]; ++z) {
    const std::span<std::byte> frame = decoded.slice(z);
    const std::vector planes(frame.begin(), frame.end());
    const std::size_t length = planes.size() / layout.components;
    for (int colour = 0; colour < layout.components; ++colour)
      insert_component(layout, colour, std::span(planes).subspan(colour * length, length), frame);
  }
  return decoded;
}

}  // namespace voxlane::io
