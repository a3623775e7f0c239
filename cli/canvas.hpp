#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "voxlane/image.hpp"

namespace voxlane::cli {

/// A colour picture to draw on, at first black. Colours are 0x00RRGGBB, and what falls outside is
/// cut off.
class Canvas {
 public:
  /// In dots, with the space after it.
  static constexpr std::int64_t letter_width = 6;
  static constexpr std::int64_t letter_height = 7;

  Canvas(std::int64_t width, std::int64_t height)
      : width_(width), height_(height), bytes_(3 * width * height) {}

  void fill(std::int64_t x, std::int64_t y, std::int64_t width, std::int64_t height,
            std::uint32_t colour);

  /// A line of `thickness` just outside the rectangle.
  void outline(std::int64_t x, std::int64_t y, std::int64_t width, std::int64_t height,
               std::int64_t thickness, std::uint32_t colour);

  /// From its top left corner, in dots `dot` pixels wide. There are only the signs that a scale of
  /// flow needs.
  void text(std::int64_t x, std::int64_t y, std::string_view words, std::int64_t dot,
            std::uint32_t colour);

  Image image() const { return {bytes_, {.size = {width_, height_, 1}}, 3}; }

 private:
  std::int64_t width_;
  std::int64_t height_;
  std::vector<std::uint8_t> bytes_;
};

}  // namespace voxlane::cli
