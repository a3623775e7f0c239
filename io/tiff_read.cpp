#include <algorithm>
#include <string>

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

void read_strips(const TiffFile& file, uint16_t sample, const Layout& plane,
                 std::span<std::byte> destination) {
  const std::int64_t height = plane.geometry.size[1];
  const std::int64_t rows = file.field<uint32_t>(TIFFTAG_ROWSPERSTRIP, height);
  for (std::int64_t y = 0; y < height; y += rows) {
    const std::int64_t size = std::min(rows, height - y) * plane.row_bytes();
    file.check(TIFFReadEncodedStrip(file.get(), TIFFComputeStrip(file.get(), y, sample),
                                    &destination[y * plane.row_bytes()], size) == size);
  }
}

void read_tiles(const TiffFile& file, uint16_t sample, const Layout& plane,
                std::span<std::byte> destination) {
  const std::int64_t tile_width = file.field<uint32_t>(TIFFTAG_TILEWIDTH);
  const std::int64_t tile_height = file.field<uint32_t>(TIFFTAG_TILELENGTH);
  const Raster tile({{.size = {tile_width, tile_height, 1}}, plane.type, plane.components});
  const std::int64_t pixel_bytes = tile.row_bytes() / tile_width;
  const auto [width, height, depth] = plane.geometry.size;
  for (std::int64_t y = 0; y < height; y += tile_height) {
    for (std::int64_t x = 0; x < width; x += tile_width) {
      file.check(TIFFReadEncodedTile(file.get(), TIFFComputeTile(file.get(), x, y, 0, sample),
                                     tile.memory.get(), tile.byte_count()) == tile.byte_count());
      for (std::int64_t row = 0; row < std::min(tile_height, height - y); ++row)
        std::copy_n(&tile.bytes()[row * tile.row_bytes()],
                    std::min(tile_width, width - x) * pixel_bytes,
                    &destination[(y + row) * plane.row_bytes() + x * pixel_bytes]);
    }
  }
}

void read_page(const TiffFile& file, std::span<std::byte> destination) {
  const auto read_plane = TIFFIsTiled(file.get()) != 0 ? read_tiles : read_strips;
  const Layout page = page_layout(file);
  if (page.components == 1 || file.field<uint16_t>(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_SEPARATE) {
    read_plane(file, 0, page, destination);
    return;
  }
  const Raster planes(page);
  const Layout plane{page.geometry, page.type};
  for (int sample = 0; sample < page.components; ++sample)
    read_plane(file, sample, plane, planes.bytes().subspan(sample * plane.byte_count()));
  std::ranges::copy(interleaved(planes).bytes(), destination.begin());
}

}  // namespace

Raster read_tiff(const std::filesystem::path& path) {
  // Not mapped: a file that shrinks must not end the process.
  const TiffFile file(path, "rm");
  const std::string description = file.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  const std::array<double, 2> pixel_size = pixel_size_in(file);
  const Layout first = page_layout(file);
  Layout layout = first;
  apply_resolution(file, layout.geometry);

  std::int64_t pages = 0;
  std::int64_t max_ratio = 1;
  for_each_page(file, [&] {
    if (page_layout(file) != first) refuse("its pages differ in size or pixel type");
    max_ratio = std::max(max_ratio, max_ratio_of(file));
    ++pages;
  });
  layout.geometry.size[2] = pages;
  apply_description(description, pixel_size, layout);
  check_file_holds(layout.byte_count(), static_cast<std::int64_t>(std::filesystem::file_size(path)),
                   max_ratio);

  Raster raster(layout);
  std::int64_t z = 0;
  for_each_page(file, [&] {
    select_colours(file, is_from_imagej(description));
    read_page(file, raster.slice(z++));
  });
  return rescaled_keeping_integers(raster, std::array{calibration_in(description, layout.type)});
}

}  // namespace voxlane::io
