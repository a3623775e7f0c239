// Calls the libjpeg that ITK was built with. itk::JPEGImageIO loads a truncated file without a
// word, and ends the process when the disk is full.

#include <cstdio>  // jpeglib.h needs FILE, and does not include it.

#include <itk_jpeg.h>

#include <algorithm>
#include <array>
#include <vector>

#include "formats.hpp"
#include "input_file.hpp"
#include "refuse.hpp"
#include "voxel_output.hpp"

namespace voxlane::io {
namespace {

constexpr int quality = 95;

/// Each block of 8 by 8 pixels takes at least one bit.
constexpr std::int64_t max_pixels_per_byte = 512;

[[noreturn]] void on_error(j_common_ptr codec) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  codec->err->format_message(codec, message.data());
  refuse("it is not a valid JPEG ({})", message.data());
}

/// A negative level warns of damage, after which libjpeg would make pixels up.
void on_message(j_common_ptr codec, int level) {
  if (level < 0) on_error(codec);
}

/// libjpeg's state for one file.
template <class State>
struct JpegCodec : State {
  jpeg_error_mgr errors{};

  JpegCodec() : State{} {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = on_error;
    errors.emit_message = on_message;
  }
  JpegCodec(const JpegCodec&) = delete;
  JpegCodec& operator=(const JpegCodec&) = delete;
  ~JpegCodec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }
};

/// Passes libjpeg's output on to a file.
class Destination : public jpeg_destination_mgr {
 public:
  explicit Destination(OutputFile& file) : jpeg_destination_mgr{}, file_(&file) {
    init_destination = [](j_compress_ptr encoder) { of(encoder).flush(0); };
    empty_output_buffer = [](j_compress_ptr encoder) -> boolean {
      of(encoder).flush(capacity);
      return TRUE;
    };
    term_destination = [](j_compress_ptr encoder) {
      of(encoder).flush(capacity - encoder->dest->free_in_buffer);
    };
  }

 private:
  static constexpr std::size_t capacity = 1 << 14;

  static Destination& of(j_compress_ptr encoder) {
    return *static_cast<Destination*>(encoder->dest);
  }

  void flush(std::size_t count) {
    file_->write(std::as_bytes(std::span(buffer_).first(count)));
    next_output_byte = buffer_.data();
    free_in_buffer = capacity;
  }

  OutputFile* file_;
  std::array<JOCTET, capacity> buffer_{};
};

JSAMPROW row_of(const Raster& raster, std::int64_t y) {
  return &raster.values<JSAMPLE>()[y * raster.row_bytes()];
}

/// As in ITK, dots per inch or per centimetre give the spacing.
double spacing_from(int density, int unit) {
  if (density == 0 || (unit != 1 && unit != 2)) return 1;
  return (unit == 1 ? 25.4 : 10.0) / density;
}

std::vector<unsigned char> contents_of(const OpenFile& file) {
  std::vector<unsigned char> contents(file.size());
  file.read(0, std::as_writable_bytes(std::span(contents)));
  return contents;
}

Layout read_header(jpeg_decompress_struct& decoder, const std::vector<unsigned char>& contents) {
  jpeg_create_decompress(&decoder);
  jpeg_mem_src(&decoder, contents.data(), contents.size());
  jpeg_read_header(&decoder, TRUE);

  Layout layout;
  layout.geometry.size = {decoder.image_width, decoder.image_height, 1};
  layout.geometry.spacing = {spacing_from(decoder.X_density, decoder.density_unit),
                             spacing_from(decoder.Y_density, decoder.density_unit), 1};
  layout.components = decoder.num_components;
  if (layout.components != 1 && layout.components != 3) refuse("only grey and RGB JPEG are read");
  check_file_holds(layout.geometry.voxel_count(), std::ssize(contents), max_pixels_per_byte);
  return layout;
}

Raster decode(const OpenFile& file) {
  const std::vector<unsigned char> contents = contents_of(file);
  JpegCodec<jpeg_decompress_struct> decoder;
  Raster raster(read_header(decoder, contents));
  jpeg_start_decompress(&decoder);
  while (decoder.output_scanline < decoder.output_height) {
    JSAMPROW row = row_of(raster, decoder.output_scanline);
    jpeg_read_scanlines(&decoder, &row, 1);
  }
  jpeg_finish_decompress(&decoder);
  return raster;
}

void check_jpeg(const Layout& layout) {
  if (layout.geometry.dimension() != 2)
    refuse("JPEG holds 2D images; take a `slice` or make a `picture` first");
  if (layout.type != value_type_of<std::uint8_t>())
    refuse("JPEG holds uint8; add `cast type=uint8`, or `picture` to scale the values");
  if (layout.components != 1 && layout.components != 3)
    refuse("JPEG holds 1 or 3 components; write .png or .tif");
  if (std::ranges::max(layout.geometry.size) > JPEG_MAX_DIMENSION)
    refuse("JPEG holds at most {} pixels along an axis; write .png or .tif", JPEG_MAX_DIMENSION);
}

void encode_jpeg(const Raster& raster, OutputFile& file) {
  Destination destination(file);
  JpegCodec<jpeg_compress_struct> encoder;
  jpeg_create_compress(&encoder);
  encoder.dest = &destination;
  encoder.image_width = raster.geometry.size[0];
  encoder.image_height = raster.geometry.size[1];
  encoder.input_components = raster.components;
  encoder.in_color_space = raster.components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&encoder);
  jpeg_set_quality(&encoder, quality, TRUE);

  jpeg_start_compress(&encoder, TRUE);
  while (encoder.next_scanline < encoder.image_height) {
    JSAMPROW row = row_of(raster, encoder.next_scanline);
    jpeg_write_scanlines(&encoder, &row, 1);
  }
  jpeg_finish_compress(&encoder);
}

}  // namespace

Volume open_jpeg(const std::filesystem::path& path) {
  const auto file = std::make_shared<const OpenFile>(path);
  const std::vector<unsigned char> contents = contents_of(*file);
  JpegCodec<jpeg_decompress_struct> decoder;
  return {read_header(decoder, contents), [file] { return reader_of(decode(*file)); }};
}

std::unique_ptr<Output> start_jpeg(const WriteRequest& request) {
  check_jpeg(request.layout);
  return start_whole(request.path, request.layout, encode_jpeg);
}

}  // namespace voxlane::io
