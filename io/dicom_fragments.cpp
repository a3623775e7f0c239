#include "dicom_fragments.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "input_file.hpp"
#include "refuse.hpp"

namespace voxlane::io {
namespace {

constexpr std::string_view jpeg_start = "\xff\xd8\xff";
constexpr int end_of_image = 0xd9;
constexpr int start_of_scan = 0xda;
constexpr int jpeg_ls_frame = 0xf7;

struct Fragment {
  std::istream* stream;
  std::int64_t offset;
  std::int64_t length;

  std::string bytes(std::int64_t at, std::int64_t count) const {
    if (at + count > length) refuse("the header of its compressed pixel data is damaged");
    std::string part(count, '\0');
    if (!stream->seekg(offset + at).read(part.data(), count)) refuse("it is truncated");
    return part;
  }
  std::string start() const { return bytes(0, std::min<std::int64_t>(length, 1024)); }
};

std::int64_t big_endian_in(std::string_view bytes, std::size_t at, std::size_t count) {
  if (at + count > bytes.size()) refuse("the header of its compressed pixel data is damaged");
  std::int64_t value = 0;
  for (const char byte : bytes.substr(at, count))
    value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

/// Items, each with a tag and a length, closed by a delimiter. The first is a table of offsets.
std::vector<Fragment> fragments_in(std::istream& stream) {
  constexpr std::uint32_t item = 0xe000'fffe;
  constexpr std::uint32_t delimiter = 0xe0dd'fffe;
  std::vector<Fragment> items;
  std::array<std::uint32_t, 2> head{};
  while (stream.read(reinterpret_cast<char*>(head.data()), sizeof head) && head[0] == item) {
    items.push_back({&stream, stream.tellg(), head[1]});
    stream.seekg(head[1], std::ios::cur);
  }
  if (!stream || head != std::array{delimiter, 0U} || items.size() < 2)
    refuse("its pixel data is truncated");
  items.erase(items.begin());
  return items;
}

/// Part 5, annex G: a segment for each byte of a pixel, and a table of where they begin.
void check_rle(const Fragment& fragment, const Layout& frame) {
  std::array<std::uint32_t, 16> table{};
  std::memcpy(table.data(), fragment.bytes(0, sizeof table).data(), sizeof table);
  if (table[0] != frame.voxel_bytes() || table[1] != sizeof table)
    refuse("its RLE data does not have the segments that its tags give");
  const auto starts = std::span(table).subspan(1, table[0]);
  if (!std::ranges::is_sorted(starts) || starts.back() >= fragment.length)
    refuse("its RLE data is damaged");
}

/// The bytes in which JPEG-LS and JPEG 2000 decode a value, whatever the tags say.
int bytes_for(std::int64_t precision) {
  return precision <= 8 ? 1 : precision <= 16 ? 2 : 4;
}

void check_jpeg_frame(int marker, std::string_view header, const Layout& frame) {
  const std::int64_t precision = big_endian_in(header, 0, 1);
  const bool is_dct = marker <= 0xc2;
  if (precision < 2 || precision > std::int64_t{8} * frame.type.bytes || frame.type.bytes > 2 ||
      (marker == jpeg_ls_frame && bytes_for(precision) != frame.type.bytes) ||
      (is_dct && precision != 8 && precision != 12 && precision != 16) ||
      big_endian_in(header, 1, 2) != frame.geometry.size[1] ||
      big_endian_in(header, 3, 2) != frame.geometry.size[0] ||
      big_endian_in(header, 5, 1) != frame.components)
    refuse("its JPEG data does not have the precision or size that its tags give");
}

bool has_length(int marker) {
  return marker >= 0xc0 && (marker < 0xd0 || marker > end_of_image);
}

/// Besides stray bytes, these two are all that the JPEG library warns of in a header.
bool draws_warning(int marker, std::string_view segment, const Layout& frame) {
  if (marker == 0xe0 && segment.size() >= 14 && segment.starts_with({"JFIF\0", 5}))
    return segment[5] != 1;
  return marker == 0xee && segment.size() >= 12 && segment.starts_with("Adobe") &&
         frame.components == 3 && big_endian_in(segment, 11, 1) > 1;
}

/// Follows the segments of JPEG or JPEG-LS up to the first scan. Gives the frame's marker.
int check_jpeg_segments(const Fragment& fragment, const Layout& frame) {
  int frame_marker = 0;
  for (std::int64_t at = 2;;) {
    const std::string head = fragment.bytes(at, 4);
    const int marker = static_cast<unsigned char>(head[1]);
    const std::int64_t length = big_endian_in(head, 2, 2);
    if (head.starts_with("\xff\xff")) {
      ++at;  // Padding.
      continue;
    }
    if (!head.starts_with('\xff') || !has_length(marker) || length < 2) break;
    const std::string segment = fragment.bytes(at + 4, length - 2);
    if (draws_warning(marker, segment, frame)) break;
    if (marker == jpeg_ls_frame || (marker <= 0xcf && marker != 0xc4 && marker != 0xcc)) {
      check_jpeg_frame(marker, segment, frame);
      frame_marker = marker;
    }
    if (marker == start_of_scan && frame_marker != 0) return frame_marker;
    if (marker == start_of_scan) break;
    at += 2 + length;
  }
  refuse("its JPEG header is damaged");
}

constexpr std::string_view jpeg_2000_start = "\xff\x4f\xff\x51";

/// `header` begins with the code stream, whose first segment gives the size.
void check_jpeg_2000(std::string_view header, const Layout& frame) {
  if (big_endian_in(header, 8, 4) - big_endian_in(header, 16, 4) != frame.geometry.size[0] ||
      big_endian_in(header, 12, 4) - big_endian_in(header, 20, 4) != frame.geometry.size[1] ||
      big_endian_in(header, 40, 2) != frame.components ||
      bytes_for(big_endian_in(header, 42, 1) % 128 + 1) != frame.type.bytes)
    refuse("its JPEG 2000 data does not have the precision or size that its tags give");
}

/// If the fragment begins a frame, checks its header, and gives the most bytes of pixels that one
/// of its bytes can stand for. Otherwise gives 0.
std::int64_t check_frame_start(const Fragment& fragment, const Layout& frame, bool is_rle) {
  if (is_rle) {
    check_rle(fragment, frame);
    return 64;
  }
  // JPEG-LS and JPEG 2000 have no such bound: a blank frame of any size takes a few bytes.
  constexpr std::int64_t largest_blank = 1 << 28;
  const std::int64_t unbounded = frame.slice_bytes() <= largest_blank ? largest_blank : 1 << 15;
  const std::string start = fragment.start();
  if (start.starts_with(jpeg_start)) {
    // A block of 8 by 8 pixels takes at least one bit.
    const bool is_jpeg_ls = check_jpeg_segments(fragment, frame) == jpeg_ls_frame;
    return is_jpeg_ls ? unbounded : 512 * frame.voxel_bytes();
  }
  const bool is_boxed = start.starts_with(std::string_view("\0\0\0\x0cjP", 6));
  if (!is_boxed && !start.starts_with(jpeg_2000_start)) return 0;
  if (const std::size_t at = start.find(jpeg_2000_start); at != std::string::npos)
    check_jpeg_2000(std::string_view(start).substr(at), frame);
  return unbounded;
}

/// Where the coded pixels that begin at `at` end. Within them, 255 is followed by 0 or a restart.
std::size_t end_of_scan(std::string_view jpeg, std::size_t at) {
  for (; (at = jpeg.find('\xff', at)) < jpeg.size() - 1; ++at) {
    const int next = static_cast<unsigned char>(jpeg[at + 1]);
    if (next != 0 && next != 0xff && (next < 0xd0 || next > 0xd7)) return at;
  }
  return jpeg.size();
}

void check_reaches_its_end(std::string_view jpeg) {
  for (std::size_t at = 2; at + 2 <= jpeg.size() && jpeg[at] == '\xff';) {
    const int marker = static_cast<unsigned char>(jpeg[at + 1]);
    // JPEG-LS codes 255 in another way, and its library finds damage by itself.
    if (marker == end_of_image || marker == jpeg_ls_frame) return;
    if (!has_length(marker) || at + 4 > jpeg.size()) break;
    at += marker == 0xff ? 1 : 2 + big_endian_in(jpeg, at + 2, 2);
    if (marker == start_of_scan) at = end_of_scan(jpeg, at);
  }
  refuse("its JPEG data is truncated or damaged");
}

}  // namespace

void check_jpeg_scans(const std::vector<std::string_view>& fragments) {
  if (fragments.empty() || !fragments.front().starts_with(jpeg_start)) return;
  std::string frame;
  for (const std::string_view fragment : fragments) {
    if (!frame.empty() && fragment.starts_with(jpeg_start))
      check_reaches_its_end(std::exchange(frame, {}));
    frame += fragment;
  }
  check_reaches_its_end(frame);
}

void check_fragments(std::istream& stream, const Layout& frames, bool is_rle) {
  const std::vector<Fragment> fragments = fragments_in(stream);
  std::int64_t stored = 0;
  std::int64_t count = 0;
  std::int64_t max_ratio = 1;
  for (const Fragment& fragment : fragments) {
    const std::int64_t ratio = check_frame_start(fragment, frames, is_rle);
    if (ratio == 0 && count == 0)
      refuse("its pixel data is damaged, or is not JPEG, JPEG-LS, JPEG 2000 or RLE");
    count += ratio > 0 ? 1 : 0;
    max_ratio = std::max(max_ratio, ratio);
    stored += fragment.length;
  }
  if (count != frames.geometry.size[2])
    refuse("its tags promise {} frames, and its pixel data has {}", frames.geometry.size[2], count);
  check_file_holds(frames.byte_count(), stored, max_ratio);
}

}  // namespace voxlane::io
