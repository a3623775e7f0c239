#include <algorithm>
#include <limits>
#include <string>
#include <vector>

#include "blocks.hpp"
#include "formats.hpp"
#include "refuse.hpp"
#include "tiff_description.hpp"
#include "tiff_file.hpp"

namespace voxlane::io {
namespace {

constexpr double millimetres_per_centimetre = 10;
constexpr std::int64_t strip_bytes = 1 << 20;

int sample_format_of(ValueType type) {
  if (type.kind == ValueType::Kind::floating) return SAMPLEFORMAT_IEEEFP;
  return type.kind == ValueType::Kind::signed_integer ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

std::int64_t rows_per_strip(const Layout& layout) {
  return std::clamp<std::int64_t>(strip_bytes / layout.row_bytes(), 1, layout.geometry.size[1]);
}

/// Classic TIFF has 32-bit offsets. The margin is for the pages' tags.
bool needs_big_tiff(const Layout& layout) {
  const std::int64_t tag_bytes = 1024 + std::int64_t{6} * layout.components;
  return layout.byte_count() + tag_bytes * layout.geometry.size[2] > 4'000'000'000;
}

void describe_page(const TiffFile& file, const Layout& layout) {
  const auto set = [&](std::uint32_t tag, auto... values) {
    file.check(TIFFSetField(file.get(), tag, values...) != 0);
  };
  set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(layout.geometry.size[0]));
  set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(layout.geometry.size[1]));
  set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(rows_per_strip(layout)));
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

class TiffOutput : public Output {
 public:
  TiffOutput(const WriteRequest& request, const std::string& description)
      : layout_(request.layout),
        file_(request.path, layout_.byte_count()),
        tiff_(std::make_unique<TiffFile>(file_.temporary_path(),
                                         needs_big_tiff(layout_) ? "w8" : "w")) {
    if (!description.empty())
      TIFFSetField(tiff_->get(), TIFFTAG_IMAGEDESCRIPTION, description.c_str());
  }

  void write(std::span<const std::byte> bytes) override {
    const std::int64_t length = layout_.slice_bytes();
    for_each_block(written_, bytes, length, [&](std::int64_t /*z*/, std::int64_t at, auto part) {
      if (at == 0) describe_page(*tiff_, layout_);
      write_strips(at, part);
      if (at + std::ssize(part) == length) tiff_->check(TIFFWriteDirectory(tiff_->get()) != 0);
    });
    written_ += std::ssize(bytes);
  }

  void commit() override {
    tiff_.reset();
    file_.commit();
  }

 private:
  /// Writing to the same strip again appends to it.
  void write_strips(std::int64_t offset, std::span<const std::byte> bytes) {
    for_each_block(
        offset, bytes, rows_per_strip(layout_) * layout_.row_bytes(),
        [&](std::int64_t strip, std::int64_t /*offset*/, auto part) {
          tiff_->check(TIFFWriteRawStrip(tiff_->get(), strip, const_cast<std::byte*>(part.data()),
                                         std::ssize(part)) == std::ssize(part));
        });
  }

  Layout layout_;
  OutputFile file_;
  std::unique_ptr<TiffFile> tiff_;
  std::int64_t written_ = 0;
};

}  // namespace

void check_tiff(const Layout& layout) {
  constexpr std::int64_t max_side = std::numeric_limits<std::uint32_t>::max();
  constexpr int max_components = std::numeric_limits<std::uint16_t>::max();
  if (std::ranges::max(layout.geometry.size) > max_side || layout.components > max_components)
    refuse("TIFF holds at most {} voxels along an axis, and {} components; write .nrrd", max_side,
           max_components);
}

std::unique_ptr<Output> start_tiff(const WriteRequest& request) {
  check_tiff(request.layout);
  const Geometry& geometry = request.layout.geometry;
  // libtiff would write more, and then fail to read them.
  constexpr std::int64_t max_pages = 1 << 20;
  if (geometry.size[2] >= max_pages)
    refuse("TIFF holds fewer than {} pages; write .nrrd or .mha", max_pages);
  const bool is_stack = geometry.size[2] > 1 || geometry.spacing[2] != 1;
  return std::make_unique<TiffOutput>(request, is_stack ? stack_description(request.layout) : "");
}

std::unique_ptr<Output> start_tiff_slice(const WriteRequest& request) {
  return std::make_unique<TiffOutput>(request, slice_description(request.layout));
}

}  // namespace voxlane::io
