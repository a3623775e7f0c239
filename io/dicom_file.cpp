#include "dicom_file.hpp"

#include <gdcmPixmap.h>
#include <gdcmReader.h>
#include <gdcmSequenceOfFragments.h>
#include <gdcmTrace.h>

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>
#include <utility>

#include "dicom_elements.hpp"
#include "dicom_fragments.hpp"
#include "dicom_tags.hpp"
#include "formats.hpp"
#include "input_file.hpp"
#include "refuse.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

namespace fs = std::filesystem;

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
  if (used < 1 || used > bits || short_in(tags, Tag::high_bit) != used - 1)
    refuse("its Bits Stored and High Bit do not agree");
  if (short_in(tags, Tag::pixel_representation) > 1 ||
      short_in(tags, Tag::planar_configuration) > 1)
    refuse("its Pixel Representation or Planar Configuration is neither 0 nor 1");
  const auto kind = short_in(tags, Tag::pixel_representation) == 0
                        ? ValueType::Kind::unsigned_integer
                        : ValueType::Kind::signed_integer;
  return {{.size = {short_in(tags, Tag::columns), short_in(tags, Tag::rows), 1}},
          {kind, bits / 8},
          components};
}

/// The modality lookup table, which gives each stored value its measured one.
struct ValueTable {
  std::int64_t first_stored = 0;
  /// Empty if the file has no table.
  std::vector<std::uint16_t> entries{};
};

ValueTable value_table_in(const DataSet& tags) {
  const std::vector<DataSet> items = items_in(tags, Tag::modality_lut);
  if (items.empty()) return {};
  const auto descriptor = binaries_in<std::uint16_t>(items[0], Tag::lut_descriptor);
  if (descriptor.size() != 3) refuse("its modality lookup table is damaged");
  const std::size_t count = descriptor[0] == 0 ? 65536 : descriptor[0];
  const bool is_signed = short_in(tags, Tag::pixel_representation) != 0;
  ValueTable table{is_signed ? static_cast<std::int16_t>(descriptor[1]) : descriptor[1],
                   binaries_in<std::uint16_t>(items[0], Tag::lut_data)};
  // Entries of 8 bits are packed two to a word, or by some writers one.
  if (descriptor[2] == 8 && table.entries.size() < count) {
    const auto packed = binaries_in<std::uint8_t>(items[0], Tag::lut_data);
    table.entries.assign(packed.begin(), packed.end());
  }
  if (table.entries.size() < count) refuse("its modality lookup table is damaged");
  table.entries.resize(count);
  return table;
}

/// Values beyond the table take its first or last entry.
Raster looked_up(const Raster& stored, const ValueTable& table) {
  Raster measured({stored.geometry, value_type_of<std::uint16_t>(), stored.components});
  with_type(stored.type, [&]<class T>(T) {
    std::ranges::transform(stored.values<T>(), measured.values<std::uint16_t>().begin(),
                           [&](T value) {
                             return table.entries[std::clamp<std::int64_t>(
                                 static_cast<std::int64_t>(value) - table.first_stored, 0,
                                 std::ssize(table.entries) - 1)];
                           });
  });
  return measured;
}

/// An image that was cut short must not pass for a report, and drop out of its series.
bool is_no_image(const DicomOutline& outline) {
  if (outline.sop_class.empty()) return false;
  const gdcm::MediaStorage storage = gdcm::MediaStorage::GetMSType(outline.sop_class.c_str());
  if (storage.IsUndefined())
    return !outline.has_rows && !outline.may_have_pixels && !outline.is_deflated &&
           outline.damage.empty();
  return !gdcm::MediaStorage::IsImage(storage) && !(outline.has_rows && outline.may_have_pixels) &&
         (!outline.has_rows || outline.damage.empty());
}

DicomFile identity_in(const DataSet& tags, const fs::path& path, const FileState& state) {
  const auto text = [&](Tag tag) { return std::string(text_in(tags, tag)); };
  const double number = try_number(text(Tag::series_number)).value_or(0);
  return {
      .path = path,
      .state = state,
      .instance_uid = text(Tag::instance_uid),
      .series_uid = text(Tag::series_uid),
      .series_number = static_cast<std::int64_t>(std::clamp(number, -1e12, 1e12)),
      .modality = text(Tag::modality),
      .series_description = text(Tag::series_description),
      .patient_name = text(Tag::patient_name),
      .frame_layout = {{.size = {short_in(tags, Tag::columns), short_in(tags, Tag::rows), 1}}, {}}};
}

/// `stream` is at the pixels.
void add_frames(DicomFile& file, const gdcm::File& parsed, std::istream& stream) {
  const DataSet& tags = parsed.GetDataSet();
  file.frame_layout = frame_layout_in(tags);
  file.bits_used = short_in(tags, Tag::bits_stored);
  Layout all = file.frame_layout;
  all.geometry.size[2] = count_or(text_in(tags, Tag::number_of_frames), 1);
  const gdcm::TransferSyntax& syntax = parsed.GetHeader().GetDataSetTransferSyntax();
  if (all.type.bytes == 4 && syntax == gdcm::TransferSyntax::ExplicitVRBigEndian)
    refuse("its pixels are 32-bit and big-endian, whose halves writers put in either order");
  if (syntax.IsEncapsulated()) {
    check_fragments(stream, all, syntax == gdcm::TransferSyntax::RLELossless);
  } else {
    check_file_holds(all.byte_count(), file.state.size - stream.tellg());
  }
  if (all.byte_count() > std::numeric_limits<std::uint32_t>::max())
    refuse("its frames take over 4 GiB, which GDCM cannot decode");
  if (!value_table_in(tags).entries.empty()) {
    file.frame_layout.type = value_type_of<std::uint16_t>();
    file.bits_used = 16;
  }
  file.frames = frames_in(tags, all.geometry.size[2]);
}

/// Turns planes of colours into colours side by side.
void interleave_frames(const Raster& frames) {
  for (std::int64_t z = 0; z < frames.geometry.size[2]; ++z) {
    const std::span<std::byte> frame = frames.slice(z);
    const std::vector planes(frame.begin(), frame.end());
    const std::size_t length = planes.size() / frames.components;
    for (int colour = 0; colour < frames.components; ++colour)
      insert_component(frames, colour, std::span(planes).subspan(colour * length, length), frame);
  }
}

/// GDCM throws its own exceptions, and the standard library's, at some damage.
template <class Work>
auto catching_gdcm(const Work& work) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    refuse("it is damaged, and GDCM cannot parse it");
  }
}

void silence_gdcm() {
  static std::once_flag once;
  std::call_once(once, [] {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
  });
}

std::optional<DicomFile> inspected(const fs::path& path) {
  const FileState state = state_of(path);
  std::ifstream stream = open_for_reading(path);
  const DicomOutline outline = outline_of_dicom(stream, state.size);
  if (is_no_image(outline)) return std::nullopt;
  if (!outline.damage.empty()) refuse("{}", outline.damage);
  if (outline.is_deflated) refuse("its deflated transfer syntax is not supported");
  if (outline.has_float_pixels) refuse("its floating-point pixel data is not supported");
  if (!outline.may_have_pixels) refuse("it is truncated, or DICOM without pixel data");

  // Left to itself, GDCM fails an assertion at some unexpected ends of file.
  stream.exceptions(std::ios::failbit);
  gdcm::Reader reader;
  reader.SetStream(stream.seekg(0));
  const bool at_pixels = reader.ReadUpToTag(to_gdcm(Tag::pixel_data), {to_gdcm(Tag::pixel_data)});
  stream.exceptions({});
  if (!at_pixels || !stream) refuse("it is truncated, or DICOM without pixel data");

  DicomFile file = identity_in(reader.GetFile().GetDataSet(), path, state);
  try {
    add_frames(file, reader.GetFile(), stream);
  } catch (const Error& error) {
    file.refusal = error.what();
  }
  return file;
}

/// gdcm::PixmapReader would do this, but it fails assertions on tags that decoding does not need.
void describe_pixels(gdcm::Pixmap& pixmap, const gdcm::File& parsed, const Layout& layout) {
  const DataSet& tags = parsed.GetDataSet();
  const gdcm::TransferSyntax& syntax = parsed.GetHeader().GetDataSetTransferSyntax();
  const Index& size = layout.geometry.size;
  const auto field = [&](Tag tag) { return binary_in<std::uint16_t>(tags, tag); };
  pixmap.SetTransferSyntax(syntax);
  pixmap.SetNeedByteSwap(syntax == gdcm::TransferSyntax::ImplicitVRBigEndianPrivateGE ||
                         syntax == gdcm::TransferSyntax::ImplicitVRBigEndianACRNEMA);
  pixmap.SetNumberOfDimensions(size[2] > 1 ? 3 : 2);
  for (unsigned axis = 0; axis < pixmap.GetNumberOfDimensions(); ++axis)
    pixmap.SetDimension(axis, static_cast<unsigned>(size[axis]));
  pixmap.SetPixelFormat(gdcm::PixelFormat(layout.components, field(Tag::bits_allocated),
                                          field(Tag::bits_stored), field(Tag::high_bit),
                                          field(Tag::pixel_representation)));
  pixmap.SetPhotometricInterpretation(layout.components == 1
                                          ? gdcm::PhotometricInterpretation::MONOCHROME2
                                          : gdcm::PhotometricInterpretation::RGB);
  if (layout.components > 1) pixmap.SetPlanarConfiguration(field(Tag::planar_configuration));
  pixmap.SetDataElement(tags.GetDataElement(to_gdcm(Tag::pixel_data)));
}

/// None for pixels that are not compressed.
std::vector<std::string_view> fragments_of(const gdcm::DataElement& pixels) {
  std::vector<std::string_view> fragments;
  if (const gdcm::SequenceOfFragments* sequence = pixels.GetSequenceOfFragments()) {
    for (const gdcm::Fragment& fragment : std::ranges::subrange(sequence->Begin(), sequence->End()))
      if (const gdcm::ByteValue* bytes = fragment.GetByteValue())
        fragments.emplace_back(bytes->GetPointer(), bytes->GetLength());
  }
  return fragments;
}

Raster decoded_frames(const DicomFile& file) {
  std::ifstream stream = open_for_reading(file.path);
  gdcm::Reader reader;
  reader.SetStream(stream);
  const bool is_parsed = reader.ReadUpToTag(to_gdcm(Tag::pixel_data));
  const DataSet& tags = reader.GetFile().GetDataSet();
  if (!is_parsed || !tags.FindDataElement(to_gdcm(Tag::pixel_data)))
    refuse("its pixel data cannot be parsed");

  Layout layout = frame_layout_in(tags);
  layout.geometry.size[2] = std::ssize(file.frames);
  gdcm::Pixmap pixmap;
  describe_pixels(pixmap, reader.GetFile(), layout);
  const gdcm::ByteValue* plain = pixmap.GetDataElement().GetByteValue();
  if (std::cmp_not_equal(pixmap.GetBufferLength(), layout.byte_count()) ||
      (plain != nullptr && std::cmp_less(std::uint32_t{plain->GetLength()}, layout.byte_count())))
    refuse("its pixel data does not have the size that its tags give");
  check_jpeg_scans(fragments_of(pixmap.GetDataElement()));
  Raster frames(layout);
  if (!pixmap.GetBuffer(frames.values<char>().data())) refuse("its pixel data cannot be decoded");
  if (layout.components > 1 && pixmap.GetPlanarConfiguration() == 1) interleave_frames(frames);
  const ValueTable table = value_table_in(tags);
  return table.entries.empty() ? frames : looked_up(frames, table);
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
  return catching_gdcm([&] { return inspected(path); });
}

Raster decode_dicom(const DicomFile& file) {
  // GDCM must not meet a file that has not been inspected.
  if (state_of(file.path) != file.state) refuse_as_changed();
  return catching_gdcm([&] { return decoded_frames(file); });
}

}  // namespace voxlane::io
