#include "tiff_pages.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "blocks.hpp"
#include "decode.hpp"
#include "input_file.hpp"
#include "refuse.hpp"
#include "tiff_description.hpp"
#include "tiff_file.hpp"

namespace voxlane::io {
namespace {

using std::uint16_t;
using std::uint32_t;

ValueType value_type_in(const TiffFile& file) {
  const int bits = file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE, 1);
  if (bits % 8 != 0) refuse("its {}-bit pixel type is not supported", bits);
  switch (file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)) {
    case SAMPLEFORMAT_UINT:
      return {ValueType::Kind::unsigned_integer, bits / 8};
    case SAMPLEFORMAT_INT:
      return {ValueType::Kind::signed_integer, bits / 8};
    case SAMPLEFORMAT_IEEEFP:
      return {ValueType::Kind::floating, bits / 8};
    default:
      refuse("its complex or untyped pixels are not supported");
  }
}

Layout page_layout(const TiffFile& file) {
  if (file.field<uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) != ORIENTATION_TOPLEFT)
    refuse("an orientation other than top-left is not supported");
  if (file.field<uint32_t>(TIFFTAG_IMAGEDEPTH, 1) != 1) refuse("3D tiles are not supported");
  return {{.size = {file.field<uint32_t>(TIFFTAG_IMAGEWIDTH),
                    file.field<uint32_t>(TIFFTAG_IMAGELENGTH), 1}},
          value_type_in(file),
          file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)};
}

/// Makes the page decode to grey or RGB values, or refuses it.
void select_colours(const TiffFile& file, bool from_imagej) {
  const int model = file.field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (model == PHOTOMETRIC_MINISBLACK || model == PHOTOMETRIC_MINISWHITE ||
      model == PHOTOMETRIC_RGB)
    return;
  // ImageJ's palette is only how the measured values were shown.
  if (model == PHOTOMETRIC_PALETTE && from_imagej) return;
  if (model != PHOTOMETRIC_YCBCR || file.field<uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_JPEG)
    refuse("its colours are a palette or another model; only grey and RGB TIFF are read");
  TIFFSetField(file.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
}

std::int64_t max_ratio_of(const TiffFile& file) {
  switch (file.field<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE)) {
    case COMPRESSION_NONE:
      return 1;
    case COMPRESSION_PACKBITS:
      return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
      return deflate_max_ratio;
    case COMPRESSION_LZW:
      return 1 << 12;
    default:
      return 1 << 15;  // Zstandard's, which is the highest among TIFF's usual codecs.
  }
}

void take_resolution(const TiffFile& file, TiffPage& page) {
  const double across = file.field<float>(TIFFTAG_XRESOLUTION);
  const double down = file.field<float>(TIFFTAG_YRESOLUTION);
  if (!(across > 0)) return;
  page.pixel_size = {1 / across, 1 / (down > 0 ? down : across)};
  const int unit = file.field<uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
  if (unit != RESUNIT_NONE) page.unit = unit == RESUNIT_INCH ? 25.4 : 10;
}

void check_stored(const TiffFile& file, const TiffPage& page, std::int64_t file_bytes) {
  const int codec = file.field<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  if (TIFFIsCODECConfigured(codec) == 0)
    refuse("its compression, number {}, is not one that this libtiff has", codec);
  if (TIFFIsTiled(file.get()) == 0) return;
  // A tile may be far larger than its page.
  check_file_holds(product_of({file.field<uint32_t>(TIFFTAG_TILEWIDTH),
                               file.field<uint32_t>(TIFFTAG_TILELENGTH), page.layout.type.bytes}),
                   file_bytes, page.max_ratio);
}

TiffPage current_page(const TiffFile& file, const TiffPages& tiff) {
  TiffPage page{TIFFCurrentDirOffset(file.get()),
                (file.field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0};
  page.max_ratio = max_ratio_of(file);
  take_resolution(file, page);
  try {
    page.layout = page_layout(file);
    select_colours(file, is_from_imagej(tiff.description));
    check_stored(file, page, tiff.file->size());
  } catch (const Error& error) {
    page.refusal = error.what();
  }
  return page;
}

/// As in ITK, dots per inch or per centimetre give the spacing.
Layout stack_layout(const TiffPage& page, std::int64_t count) {
  if (!page.refusal.empty()) refuse("{}", page.refusal);
  Layout layout = page.layout;
  layout.geometry.size[2] = count;
  if (const std::optional<double> unit = page.unit)
    layout.geometry.spacing = {page.pixel_size[0] * *unit, page.pixel_size[1] * *unit, 1};
  return layout;
}

/// Reads the rows from `y` on, which begin a strip.
void read_strip(TiffFile& file, uint16_t sample, const Layout& /*plane*/, std::int64_t y,
                std::span<std::byte> rows) {
  file.decode(TIFFComputeStrip(file.get(), y, sample), rows);
}

void read_tile_row(TiffFile& file, uint16_t sample, const Layout& plane, std::int64_t y,
                   std::span<std::byte> rows) {
  const std::int64_t tile_width = file.field<uint32_t>(TIFFTAG_TILEWIDTH);
  const std::int64_t tile_height = file.field<uint32_t>(TIFFTAG_TILELENGTH);
  const Raster tile({{.size = {tile_width, tile_height, 1}}, plane.type, plane.components});
  const std::int64_t width = plane.geometry.size[0];
  for (std::int64_t x = 0; x < width; x += tile_width) {
    file.decode(TIFFComputeTile(file.get(), x, y, 0, sample), tile.bytes());
    for (std::int64_t row = 0; row < std::ssize(rows) / plane.row_bytes(); ++row)
      std::copy_n(&tile.bytes()[row * tile.row_bytes()],
                  std::min(tile_width, width - x) * plane.voxel_bytes(),
                  &rows[row * plane.row_bytes() + x * plane.voxel_bytes()]);
  }
}

/// What every pass needs to know of a file.
struct Pages {
  std::shared_ptr<const OpenFile> file;
  Layout layout;
  bool from_imagej = false;
  /// Where each page's tags are.
  std::vector<toff_t> offsets{};
};

/// Decodes a band at a time: a strip, or a row of tiles.
class TiffReader : public Reader {
 public:
  explicit TiffReader(std::shared_ptr<const Pages> pages)
      : pages_(std::move(pages)), page_(pages_->layout), file_(pages_->file) {}

  void read(std::int64_t offset, std::span<std::byte> bytes) override {
    for_each_block(offset, bytes, page_.slice_bytes(),
                   [&](std::int64_t z, std::int64_t at, auto part) { read_page(z, at, part); });
    pages_->file->check_unchanged();
  }

 private:
  static constexpr std::int64_t none = -1;

  void turn_to(std::int64_t z) {
    z_ = kept_y_ = none;
    file_.check(TIFFSetSubDirectory(file_.get(), pages_->offsets[z]) != 0);
    if (page_layout(file_) != page_) refuse_as_changed();
    select_colours(file_, pages_->from_imagej);
    const std::int64_t height = page_.geometry.size[1];
    const uint32_t tag = TIFFIsTiled(file_.get()) != 0 ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP;
    band_height_ = std::clamp<std::int64_t>(file_.field<uint32_t>(tag, height), 1, height);
    z_ = z;
  }

  void read_page(std::int64_t z, std::int64_t offset, std::span<std::byte> bytes) {
    if (z != z_) turn_to(z);
    for_each_block(offset, bytes, band_height_ * page_.row_bytes(),
                   [&](std::int64_t band, std::int64_t at, auto part) {
                     read_band(band * band_height_, at, part);
                   });
  }

  void read_band(std::int64_t y, std::int64_t offset, std::span<std::byte> part) {
    const std::int64_t size =
        std::min(band_height_, page_.geometry.size[1] - y) * page_.row_bytes();
    if (std::ssize(part) == size) return decode(y, part);
    if (y != kept_y_) {
      kept_y_ = none;
      kept_.resize(size);
      decode(y, kept_);
      kept_y_ = y;
    }
    std::copy_n(&kept_[offset], part.size(), part.data());
  }

  void decode(std::int64_t y, std::span<std::byte> rows) {
    const auto read_plane = TIFFIsTiled(file_.get()) != 0 ? read_tile_row : read_strip;
    if (page_.components == 1 ||
        file_.field<uint16_t>(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_SEPARATE)
      return read_plane(file_, 0, page_, y, rows);
    std::vector<std::byte> plane(rows.size() / page_.components);
    for (int sample = 0; sample < page_.components; ++sample) {
      read_plane(file_, sample, {page_.geometry, page_.type}, y, plane);
      insert_component(page_, sample, plane, rows);
    }
  }

  std::shared_ptr<const Pages> pages_;
  Layout page_;
  TiffFile file_;
  std::int64_t z_ = none;
  std::int64_t band_height_ = 1;
  /// The last band of which only a part was asked for.
  std::vector<std::byte> kept_;
  std::int64_t kept_y_ = none;
};

}  // namespace

TiffPages scan_tiff(const std::filesystem::path& path) {
  TiffPages tiff{path, std::make_shared<const OpenFile>(path)};
  const TiffFile file(tiff.file);
  tiff.description = file.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  file.check(TIFFSetDirectory(file.get(), 0) != 0);
  do {
    tiff.pages.push_back(current_page(file, tiff));
  } while (file.next_page());
  return tiff;
}

Volume volume_of(const TiffPages& tiff, const std::vector<std::int64_t>& numbers) {
  if (const std::int64_t last = std::ranges::max(numbers); last >= std::ssize(tiff.pages))
    refuse("its description promises {} pages, and it has {}", last + 1, tiff.pages.size());
  const TiffPage& first = tiff.pages[numbers.front()];
  const auto pages =
      std::make_shared<Pages>(Pages{tiff.file, first.layout, is_from_imagej(tiff.description)});
  std::int64_t max_ratio = 1;
  for (const std::int64_t number : numbers) {
    const TiffPage& page = tiff.pages[number];
    if (!page.refusal.empty()) refuse("{}", page.refusal);
    if (page.layout != first.layout) refuse("its pages differ in size or pixel type");
    max_ratio = std::max(max_ratio, page.max_ratio);
    pages->offsets.push_back(page.offset);
  }
  Volume volume{stack_layout(first, std::ssize(numbers)),
                [pages] { return std::make_unique<TiffReader>(pages); }};
  check_file_holds(volume.byte_count(), tiff.file->size(), max_ratio);
  volume.decodes_blocks = max_ratio > 1;
  return volume;
}

std::optional<Volume> bare_stack_in(const TiffPages& tiff, std::int64_t count) {
  if (tiff.pages.size() != 1 || count <= 1) return std::nullopt;
  const TiffPage& page = tiff.pages.front();
  const TiffFile file(tiff.file);
  if (page.max_ratio != 1 || TIFFIsTiled(file.get()) != 0 ||
      file.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ||
      file.field<uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB)
    return std::nullopt;
  const toff_t start = TIFFGetStrileOffset(file.get(), 0);
  for (uint32_t strip = 0; strip < TIFFNumberOfStrips(file.get()); ++strip)
    if (TIFFGetStrileOffset(file.get(), strip) != start + strip * TIFFStripSize64(file.get()))
      return std::nullopt;
  const Layout layout = stack_layout(page, count);
  const auto offset = static_cast<std::int64_t>(start);
  if (start <= page.offset || offset < 0 || layout.byte_count() > tiff.file->size() - offset)
    return std::nullopt;
  const Volume volume = volume_in({.path = tiff.path, .offset = offset}, layout);
  return TIFFIsByteSwapped(file.get()) != 0 ? byte_swapped(volume) : volume;
}

}  // namespace voxlane::io
