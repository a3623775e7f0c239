#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "formats.hpp"
#include "tiff_file.hpp"

namespace voxlane::io {
namespace {

constexpr double millimetres_per_centimetre = 10;
constexpr std::int64_t strip_bytes = 1 << 20;

int sample_format_of(ValueType type) {
  if (type.kind == ValueType::Kind::floating) return SAMPLEFORMAT_IEEEFP;
  return type.kind == ValueType::Kind::signed_integer ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

/// TIFF has no tag for the slice spacing, so a stack describes itself as OME-TIFF. ImageJ's simpler
/// description would promise pages with no gaps between them, which libtiff does not write.
std::string description_of(const Layout& layout) {
  const auto& [size, spacing, origin, direction] = layout.geometry;
  return fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?>)"
      R"(<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><Image ID="Image:0">)"
      R"(<Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="{0}" Interleaved="true")"
      R"( SizeX="{1}" SizeY="{2}" SizeZ="{3}" SizeC="{4}" SizeT="1")"
      R"( PhysicalSizeX="{5}" PhysicalSizeY="{6}" PhysicalSizeZ="{7}")"
      R"( PhysicalSizeXUnit="mm" PhysicalSizeYUnit="mm" PhysicalSizeZUnit="mm">)"
      R"(<Channel ID="Channel:0:0" SamplesPerPixel="{4}"/><TiffData IFD="0" PlaneCount="{3}"/>)"
      R"(</Pixels></Image></OME>)",
      c_name_of(layout.type), size[0], size[1], size[2], layout.components, spacing[0], spacing[1],
      spacing[2]);
}

void describe_page(const TiffFile& file, const Layout& layout) {
  const auto set = [&](std::uint32_t tag, auto... values) {
    file.check(TIFFSetField(file.get(), tag, values...) != 0);
  };
  set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(layout.geometry.size[0]));
  set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(layout.geometry.size[1]));
  set(TIFFTAG_BITSPERSAMPLE, 8 * layout.type.bytes);
  set(TIFFTAG_SAMPLEFORMAT, sample_format_of(layout.type));
  set(TIFFTAG_SAMPLESPERPIXEL, layout.components);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER);
  set(TIFFTAG_XRESOLUTION, millimetres_per_centimetre / layout.geometry.spacing[0]);
  set(TIFFTAG_YRESOLUTION, millimetres_per_centimetre / layout.geometry.spacing[1]);

  const bool rgb = layout.components == 3 || layout.components == 4;
  set(TIFFTAG_PHOTOMETRIC, rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  const bool alpha = layout.components == 2 || layout.components == 4;
  const std::vector<std::uint16_t> extras(layout.components - (rgb ? 3 : 1),
                                          alpha ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
  if (!extras.empty()) set(TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()), extras.data());
}

void write_page(const TiffFile& file, const Layout& layout, std::span<std::byte> page) {
  describe_page(file, layout);
  const std::int64_t rows =
      std::clamp<std::int64_t>(strip_bytes / layout.row_bytes(), 1, layout.geometry.size[1]);
  TIFFSetField(file.get(), TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(rows));
  for (std::uint32_t strip = 0; !page.empty(); ++strip) {
    const std::int64_t size = std::min(rows * layout.row_bytes(), std::ssize(page));
    file.check(TIFFWriteRawStrip(file.get(), strip, page.data(), size) == size);
    page = page.subspan(size);
  }
  file.check(TIFFWriteDirectory(file.get()) != 0);
}

}  // namespace

void write_tiff(const Raster& raster, OutputFile& file, int /*threads*/) {
  const Geometry& geometry = raster.geometry;
  // Classic TIFF has 32-bit offsets. The margin is for the pages' tags.
  const bool big = raster.byte_count() + 1024 * geometry.size[2] > 4'000'000'000;
  const TiffFile tiff(file.temporary_path(), big ? "w8" : "w");
  if (geometry.size[2] > 1 || geometry.spacing[2] != 1)
    TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, description_of(raster).c_str());
  for (std::int64_t z = 0; z < geometry.size[2]; ++z) write_page(tiff, raster, raster.slice(z));
}

}  // namespace voxlane::io
