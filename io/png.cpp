// Calls the libpng that ITK was built with. itk::PNGImageIO aborts the process on a damaged
// header, and reports success after writing to a full disk.

#include <fmt/format.h>
#include <itk_png.h>

#include <bit>
#include <new>
#include <vector>

#include "formats.hpp"
#include "input_file.hpp"
#include "refuse.hpp"
#include "voxel_output.hpp"

namespace voxlane::io {
namespace {

[[noreturn]] void on_error(png_structp /*png*/, png_const_charp message) {
  refuse("it is not a valid PNG ({})", message);
}

/// Warnings concern colour profiles and text, never pixels.
void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

/// libpng's state for one file.
template <auto create, auto destroy>
struct PngCodec {
  png_structp png = create(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning);
  png_infop info = png_create_info_struct(png);

  PngCodec() {
    if (!info) throw std::bad_alloc();
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  PngCodec(const PngCodec&) = delete;
  PngCodec& operator=(const PngCodec&) = delete;
  ~PngCodec() { destroy(&png, &info); }
};

void destroy_decoder(png_structpp png, png_infopp info) {
  png_destroy_read_struct(png, info, nullptr);
}

using Decoder = PngCodec<png_create_read_struct, destroy_decoder>;
using Encoder = PngCodec<png_create_write_struct, png_destroy_write_struct>;

/// PNG's 16-bit values are big-endian.
void use_native_byte_order(png_structp png) {
  if (std::endian::native == std::endian::little) png_set_swap(png);
}

std::vector<png_bytep> rows_of(const Raster& raster) {
  std::vector<png_bytep> rows;
  const std::span<png_byte> bytes = raster.values<png_byte>();
  for (std::size_t start = 0; start < bytes.size(); start += raster.row_bytes())
    rows.push_back(&bytes[start]);
  return rows;
}

/// Reads the header, and leaves the decoder ready for the pixels.
Layout read_header(const Decoder& decoder, InputFile& file, std::int64_t file_bytes) {
  png_structp png = decoder.png;
  png_infop info = decoder.info;
  png_set_read_fn(png, &file, [](png_structp self, png_bytep data, std::size_t size) {
    static_cast<InputFile*>(png_get_io_ptr(self))->read({reinterpret_cast<std::byte*>(data), size});
  });
  png_read_info(png, info);

  Layout layout;
  layout.geometry.size = {png_get_image_width(png, info), png_get_image_height(png, info), 1};
  check_file_holds(layout.geometry.voxel_count() / 8 * png_get_bit_depth(png, info), file_bytes,
                   deflate_max_ratio);

  png_set_expand(png);  // Palettes to RGB, 1 to 4 bits to 8, and a transparent colour to alpha.
  png_set_interlace_handling(png);
  use_native_byte_order(png);
  png_read_update_info(png, info);
  layout.type.bytes = png_get_bit_depth(png, info) / 8;
  layout.components = png_get_channels(png, info);
  // ITK stores millimetres in sCAL, whatever unit the chunk names.
  int unit = 0;
  auto& [spacing_x, spacing_y, spacing_z] = layout.geometry.spacing;
  png_get_sCAL(png, info, &unit, &spacing_x, &spacing_y);
  return layout;
}

Raster decode(const std::shared_ptr<const OpenFile>& file) {
  InputFile input(file, Compression::none);
  const Decoder decoder;
  Raster raster(read_header(decoder, input, file->size()));
  png_read_image(decoder.png, rows_of(raster).data());
  png_read_end(decoder.png, nullptr);
  return raster;
}

void check_png(const Layout& layout) {
  if (layout.geometry.dimension() != 2)
    refuse("PNG holds 2D images; take a `slice` or make a `picture` first");
  if (layout.type != value_type_of<std::uint8_t>() && layout.type != value_type_of<std::uint16_t>())
    refuse("PNG holds uint8 or uint16; add `cast type=uint8`, or `picture` to scale the values");
  if (layout.components > 4) refuse("PNG holds 1 to 4 components; write .tif or .nrrd");
}

void encode_png(const Raster& raster, OutputFile& file) {
  const Encoder encoder;
  png_structp png = encoder.png;
  png_infop info = encoder.info;
  const auto write = [](png_structp self, png_bytep data, std::size_t size) {
    static_cast<OutputFile*>(png_get_io_ptr(self))->write(std::as_bytes(std::span(data, size)));
  };
  png_set_write_fn(png, &file, write, [](png_structp /*flushed by commit*/) {});

  constexpr std::array colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                    PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  const Geometry& geometry = raster.geometry;
  png_set_IHDR(png, info, geometry.size[0], geometry.size[1], 8 * raster.type.bytes,
               colour_types.at(raster.components - 1), PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_sCAL_s(png, info, PNG_SCALE_METER, fmt::to_string(geometry.spacing[0]).c_str(),
                 fmt::to_string(geometry.spacing[1]).c_str());
  png_set_compression_level(png, 1);
  png_write_info(png, info);
  use_native_byte_order(png);
  png_write_image(png, rows_of(raster).data());
  png_write_end(png, nullptr);
}

}  // namespace

Volume open_png(const std::filesystem::path& path) {
  const auto file = std::make_shared<const OpenFile>(path);
  InputFile input(file, Compression::none);
  return {read_header(Decoder(), input, file->size()), [file] { return reader_of(decode(file)); }};
}

std::unique_ptr<Output> start_png(const WriteRequest& request) {
  check_png(request.layout);
  return start_whole(request.path, request.layout, encode_png);
}

}  // namespace voxlane::io
