#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "blocks.hpp"
#include "decode.hpp"
#include "formats.hpp"
#include "input_file.hpp"
#include "refuse.hpp"
#include "tiff_description.hpp"
#include "tiff_file.hpp"

namespace voxlane::io {
namespace {

using std::uint16_t;
using std::uint32_t;

/// Zstandard's, which is the highest among TIFF's usual codecs.
constexpr std::int64_t max_compression_ratio = 1 << 15;

bool is_thumbnail(const TiffFile& file) {
  return (file.field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
}

/// Calls `visit` with the file on each full-size page in turn.
template <class Visit>
void for_each_page(const TiffFile& file, const Visit& visit) {
  file.check(TIFFSetDirectory(file.get(), 0) != 0);
  do {
    if (!is_thumbnail(file)) visit();
  } while (file.next_page());
}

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
  const int codec = file.field<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  return codec == COMPRESSION_NONE ? 1 : max_compression_ratio;
}

std::array<double, 2> pixel_size_in(const TiffFile& file) {
  const auto inverse = [&](uint32_t tag) {
    const double resolution = file.field<float>(tag);
    return resolution > 0 ? 1 / resolution : 1;
  };
  return {inverse(TIFFTAG_XRESOLUTION), inverse(TIFFTAG_YRESOLUTION)};
}

/// As in ITK, dots per inch or per centimetre give the spacing.
void apply_resolution(const TiffFile& file, Geometry& geometry) {
  const int unit = file.field<uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
  if (unit == RESUNIT_NONE || file.field<float>(TIFFTAG_XRESOLUTION) <= 0) return;
  for (int axis = 0; axis < 2; ++axis)
    geometry.spacing[axis] = pixel_size_in(file)[axis] * (unit == RESUNIT_INCH ? 25.4 : 10);
}

/// Reads the rows from `y` on, which begin a strip.
void read_strip(const TiffFile& file, uint16_t sample, const Layout& /*plane*/, std::int64_t y,
                std::span<std::byte> rows) {
  file.check(TIFFReadEncodedStrip(file.get(), TIFFComputeStrip(file.get(), y, sample), rows.data(),
                                  std::ssize(rows)) == std::ssize(rows));
}

void read_tile_row(const TiffFile& file, uint16_t sample, const Layout& plane, std::int64_t y,
                   std::span<std::byte> rows) {
  const std::int64_t tile_width = file.field<uint32_t>(TIFFTAG_TILEWIDTH);
  const std::int64_t tile_height = file.field<uint32_t>(TIFFTAG_TILELENGTH);
  const Raster tile({{.size = {tile_width, tile_height, 1}}, plane.type, plane.components});
  const std::int64_t width = plane.geometry.size[0];
  for (std::int64_t x = 0; x < width; x += tile_width) {
    file.check(TIFFReadEncodedTile(file.get(), TIFFComputeTile(file.get(), x, y, 0, sample),
                                   tile.memory.get(), tile.byte_count()) == tile.byte_count());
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

/// Past 4 GB, ImageJ writes the first page's tags alone, and after them every page's bare pixels.
/// Says whether the file is laid out so, with room for `count` pages.
bool is_bare_stack(const TiffFile& file, const Pages& pages, double count) {
  if (pages.offsets.size() != 1 || count <= 1 || TIFFLastDirectory(file.get()) == 0 ||
      TIFFCurrentDirOffset(file.get()) != pages.offsets.front() || max_ratio_of(file) != 1 ||
      TIFFIsTiled(file.get()) != 0 ||
      file.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ||
      file.field<uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB)
    return false;
  const toff_t start = TIFFGetStrileOffset(file.get(), 0);
  for (uint32_t strip = 0; strip < TIFFNumberOfStrips(file.get()); ++strip)
    if (TIFFGetStrileOffset(file.get(), strip) != start + strip * TIFFStripSize64(file.get()))
      return false;
  const double end =
      static_cast<double>(start) + count * static_cast<double>(pages.layout.byte_count());
  return start > pages.offsets.front() && end <= static_cast<double>(pages.file->size());
}

}  // namespace

Volume open_tiff_slice(const std::filesystem::path& path, std::int64_t file_count) {
  const auto input = std::make_shared<const OpenFile>(path);
  const TiffFile file(input);
  const std::string description = file.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  const std::array<double, 2> pixel_size = pixel_size_in(file);
  const auto pages =
      std::make_shared<Pages>(Pages{input, page_layout(file), is_from_imagej(description)});
  Layout layout = pages->layout;
  apply_resolution(file, layout.geometry);

  std::int64_t max_ratio = 1;
  for_each_page(file, [&] {
    if (page_layout(file) != pages->layout) refuse("its pages differ in size or pixel type");
    select_colours(file, pages->from_imagej);
    max_ratio = std::max(max_ratio, max_ratio_of(file));
    pages->offsets.push_back(TIFFCurrentDirOffset(file.get()));
  });
  const double images = imagej_image_count(description);
  const bool bare = is_bare_stack(file, *pages, images);
  layout.geometry.size[2] = bare ? static_cast<std::int64_t>(images) : std::ssize(pages->offsets);
  apply_description(description, pixel_size, file_count, layout);
  check_file_holds(layout.byte_count(), input->size(), max_ratio);

  Volume volume{layout, [pages] { return std::make_unique<TiffReader>(pages); }};
  volume.decodes_blocks = max_ratio > 1;
  if (bare) {
    const auto start = static_cast<std::int64_t>(TIFFGetStrileOffset(file.get(), 0));
    volume = volume_in({.path = path, .offset = start}, layout);
    if (TIFFIsByteSwapped(file.get()) != 0) volume = byte_swapped(volume);
  }
  volume.rescales = {calibration_in(description, layout.type)};
  return volume;
}

Volume open_tiff(const std::filesystem::path& path) {
  return open_tiff_slice(path, 1);
}

}  // namespace voxlane::io
