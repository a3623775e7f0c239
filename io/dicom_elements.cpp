#include "dicom_elements.hpp"

#include <gdcmVR.h>

#include <algorithm>

#include "dicom_tags.hpp"
#include "open_file.hpp"
#include "refuse.hpp"
#include "text.hpp"

namespace voxlane::io {
namespace {

class ElementWalk {
 public:
  ElementWalk(std::istream& stream, std::int64_t file_bytes, DicomOutline& outline)
      : stream_(&stream), file_bytes_(file_bytes), outline_(&outline) {}

  void run() {
    if (file_bytes_ >= 132 && peek(132).ends_with("DICM")) skip(132);
    std::string syntax;
    // Old writers leave the VRs out of this group too.
    const Encoding meta{has_vr()};
    while (peek(2) == std::string_view("\2\0", 2)) {
      const Element element = next(meta);
      if (element.tag == 0x0002'0002) outline_->sop_class = text_of(element);
      if (element.tag == 0x0002'0010) syntax = text_of(element);
      pass(element);
    }
    outline_->is_deflated = syntax == "1.2.840.10008.1.2.1.99";
    if (outline_->is_deflated) return;
    // Files with no transfer syntax, or a wrong one, are told by their first element.
    walk_set({has_vr(), syntax == "1.2.840.10008.1.2.2"}, file_bytes_, 0);
  }

 private:
  static constexpr std::uint32_t undefined = 0xffff'ffff;
  static constexpr std::uint32_t item = 0xfffe'e000;
  static constexpr std::uint32_t item_end = 0xfffe'e00d;
  static constexpr std::uint32_t sequence_end = 0xfffe'e0dd;
  static constexpr std::uint32_t pixel_data = 0x7fe0'0010;

  struct Encoding {
    bool is_explicit = true;
    bool is_big_endian = false;
  };
  struct Element {
    std::uint32_t tag = 0;
    std::string vr{};
    std::uint32_t length = 0;
  };

  [[noreturn]] static void refuse_element(const Element& element) {
    refuse("its element ({:04x},{:04x}) is damaged", element.tag >> 16, element.tag & 0xffff);
  }

  /// Through a window, because each seek empties the stream's own buffer.
  std::string peek(std::int64_t count) {
    if (at_ + count > file_bytes_) refuse("it is truncated");
    if (at_ < window_start_ || at_ + count > window_start_ + std::ssize(window_)) {
      window_start_ = at_;
      window_.resize(std::min<std::int64_t>(file_bytes_ - at_, 4096));
      if (!stream_->seekg(at_).read(window_.data(), std::ssize(window_))) refuse_as_changed();
    }
    return window_.substr(at_ - window_start_, count);
  }
  void skip(std::int64_t count) { at_ += count; }

  bool has_vr() { return gdcm::VR::IsValid(peek(6).substr(4).c_str()); }

  std::uint32_t number(int count, Encoding encoding) {
    std::string bytes = peek(count);
    skip(count);
    if (!encoding.is_big_endian) std::ranges::reverse(bytes);
    std::uint32_t value = 0;
    for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  }

  Element next(Encoding encoding) {
    Element element{number(2, encoding) << 16};
    element.tag |= number(2, encoding);
    int length_bytes = 4;
    if (encoding.is_explicit && element.tag >> 16 != 0xfffe && !is_swapped_item(element)) {
      element.vr = peek(2);
      if (!gdcm::VR::IsValid(element.vr.c_str())) refuse_element(element);
      skip(2);
      length_bytes = static_cast<int>(gdcm::VR::GetLength(gdcm::VR::GetVRType(element.vr.c_str())));
      if (length_bytes == 4) number(2, encoding);
    }
    element.length = number(length_bytes, encoding);
    return element;
  }

  std::string text_of(const Element& element) {
    return std::string(trimmed(peek(std::min(element.length, 64U))));
  }

  std::int64_t end_of(const Element& element) const {
    if (element.length == undefined) refuse_element(element);
    if (at_ + element.length > file_bytes_)
      refuse("it is truncated: its element ({:04x},{:04x}) promises {} bytes, and {} are there",
             element.tag >> 16, element.tag & 0xffff, element.length, file_bytes_ - at_);
    return at_ + element.length;
  }

  /// Gives the end of a sequence or an item that has a length.
  std::int64_t enter(const Element& element) {
    counted_until_ = std::max(counted_until_, end_of(element));
    return end_of(element);
  }

  void pass(const Element& element) { at_ = end_of(element); }

  static bool is_swapped_item(const Element& element) { return element.tag == 0xfeff'00e0; }

  /// Old faults of Philips, GE and Siemens, which GDCM mends.
  static bool is_vendors_fault(const Element& element) {
    return is_swapped_item(element) || (element.vr.empty() && element.length == 13) ||
           (element.vr == "UL" && element.length == 6);
  }

  /// Without a VR, only the value tells. GDCM parses one with a length only when it is asked to.
  bool is_unmarked_sequence(const Element& element, Encoding encoding) {
    if (!element.vr.empty() && element.vr != "UN") return false;
    if (element.length == undefined) return true;
    return is_opened_sequence(Tag{element.tag}) && !encoding.is_big_endian && element.length >= 8 &&
           peek(4) == std::string_view("\xfe\xff\0\xe0", 4);
  }

  void note(const Element& element) {
    if (element.tag == 0x0008'0016 && element.length > 0) outline_->sop_class = text_of(element);
    if (element.tag == 0x0028'0010) outline_->has_rows = true;
    if (element.tag == 0x7fe0'0008 || element.tag == 0x7fe0'0009) outline_->has_float_pixels = true;
  }

  void walk_set(Encoding encoding, std::int64_t end, int depth) {
    while (at_ < end && !outline_->may_have_pixels) {
      const Element element = next(encoding);
      if (element.tag == item_end && depth > 0) return;
      // Some writers do not end the last item before its sequence. GDCM then miscounts lengths.
      if (element.tag == sequence_end && encoding.is_explicit && depth > 0 && at_ > counted_until_)
        return skip(-8);
      walk_element(element, encoding, depth);
    }
  }

  void walk_element(const Element& element, Encoding encoding, int depth) {
    const bool is_pixels = element.tag == pixel_data;
    const bool is_bytes =
        element.vr.empty() || element.vr == "OB" || element.vr == "OW" || element.vr == "UN";
    if (element.tag >> 16 == 0xfffe || (is_pixels && !is_bytes)) refuse_element(element);
    if (depth == 0) note(element);
    // Pixels that are only a little short are measured against their tags, later.
    if (is_pixels && element.length != undefined && element.length > file_bytes_) pass(element);
    if ((is_pixels && depth == 0) || is_vendors_fault(element)) {
      outline_->may_have_pixels = true;
    } else if (element.vr == "SQ" || (is_pixels && element.length == undefined)) {
      walk_items(element, encoding, depth);
    } else if (is_unmarked_sequence(element, encoding)) {
      walk_unmarked_items(element, encoding, depth);
    } else {
      pass(element);
    }
  }

  /// They should have no VRs. Archives that relabel a sequence as UN may leave them in.
  void walk_unmarked_items(const Element& sequence, Encoding encoding, int depth) {
    const std::int64_t start = at_;
    try {
      walk_items(sequence, {.is_explicit = false}, depth);
    } catch (const Error&) {
      // GDCM tries the same, and comes back safely only if the first element overran the file.
      if (sequence.vr != "UN" || sequence.length != undefined || at_ != start + 16) throw;
      at_ = start;
      walk_items(sequence, encoding, depth);
    }
  }

  void walk_items(const Element& sequence, Encoding encoding, int depth) {
    constexpr int deepest = 64;
    if (depth == deepest) refuse_element(sequence);
    const std::int64_t end = sequence.length == undefined ? file_bytes_ + 1 : enter(sequence);
    while (at_ < end && !outline_->may_have_pixels) {
      const Element element = next(encoding);
      // Philips has given the delimiter a length, which GDCM bears only here.
      const bool is_open = sequence.length == undefined && sequence.tag != pixel_data;
      if (element.tag == sequence_end && (element.length == 0 || is_open)) return;
      if (is_swapped_item(element)) {
        outline_->may_have_pixels = true;
      } else if (element.tag != item) {
        refuse_element(sequence);
      } else if (sequence.tag == pixel_data) {
        pass(element);  // A fragment of an icon.
      } else {
        walk_item(element, encoding, depth + 1);
      }
    }
    if (at_ > end && !outline_->may_have_pixels) refuse_element(sequence);
  }

  void walk_item(const Element& element, Encoding encoding, int depth) {
    const bool has_length = element.length != undefined;
    const std::int64_t end = has_length ? enter(element) : file_bytes_ + 1;
    walk_set(encoding, end, depth);
    if (has_length && at_ != end && !outline_->may_have_pixels) refuse_element(element);
  }

  std::istream* stream_;
  std::int64_t file_bytes_;
  DicomOutline* outline_;
  std::int64_t at_ = 0;
  std::int64_t counted_until_ = 0;
  std::string window_;
  std::int64_t window_start_ = 0;
};

}  // namespace

DicomOutline outline_of_dicom(std::istream& stream, std::int64_t file_bytes) {
  DicomOutline outline;
  try {
    ElementWalk(stream, file_bytes, outline).run();
  } catch (const Error& error) {
    outline.damage = error.what();
  }
  return outline;
}

}  // namespace voxlane::io
