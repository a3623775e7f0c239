#include "canvas.hpp"

#include <algorithm>
#include <map>

namespace voxlane::cli {
namespace {

/// Rows of dots, from the top.
const std::map<char, std::string_view> glyphs{
    {' ', "..... ..... ..... ..... ..... ..... ..... "},
    {'0', ".###. #...# #...# #...# #...# #...# .###. "},
    {'1', "..#.. .##.. ..#.. ..#.. ..#.. ..#.. .###. "},
    {'2', ".###. #...# ....# ...#. ..#.. .#... ##### "},
    {'3', ".###. #...# ....# ..##. ....# #...# .###. "},
    {'4', "...#. ..##. .#.#. #..#. ##### ...#. ...#. "},
    {'5', "##### #.... ####. ....# ....# #...# .###. "},
    {'6', "..##. .#... #.... ####. #...# #...# .###. "},
    {'7', "##### ....# ...#. ..#.. .#... .#... .#... "},
    {'8', ".###. #...# #...# .###. #...# #...# .###. "},
    {'9', ".###. #...# #...# .#### ....# ...#. .##.. "},
    {'.', "..... ..... ..... ..... ..... .##.. .##.. "},
    {',', "..... ..... ..... ..... .##.. ..#.. .#... "},
    {'+', "..... ..#.. ..#.. ##### ..#.. ..#.. ..... "},
    {'-', "..... ..... ..... ##### ..... ..... ..... "},
    {'/', "....# ....# ...#. ..#.. .#... #.... #.... "},
    {'d', "....# ....# .#### #...# #...# #...# .#### "},
    {'e', "..... ..... .###. #...# ##### #.... .###. "},
    {'f', "..##. .#..# .#... ###.. .#... .#... .#... "},
    {'i', "..#.. ..... .##.. ..#.. ..#.. ..#.. .###. "},
    {'l', ".##.. ..#.. ..#.. ..#.. ..#.. ..#.. .###. "},
    {'n', "..... ..... ####. #...# #...# #...# #...# "},
    {'o', "..... ..... .###. #...# #...# #...# .###. "},
    {'s', "..... ..... .#### #.... .###. ....# ####. "},
    {'w', "..... ..... #...# #...# #.#.# #.#.# .#.#. "},
    {'x', "..... ..... #...# .#.#. ..#.. .#.#. #...# "},
};

}  // namespace

void Canvas::fill(std::int64_t x, std::int64_t y, std::int64_t width, std::int64_t height,
                  std::uint32_t colour) {
  for (auto row = std::max<std::int64_t>(y, 0); row < std::min(y + height, height_); ++row) {
    for (auto column = std::max<std::int64_t>(x, 0); column < std::min(x + width, width_);
         ++column) {
      for (int part = 0; part < 3; ++part) {
        bytes_[3 * (row * width_ + column) + part] =
            static_cast<std::uint8_t>(colour >> (16 - 8 * part));
      }
    }
  }
}

void Canvas::outline(std::int64_t x, std::int64_t y, std::int64_t width, std::int64_t height,
                     std::int64_t thickness, std::uint32_t colour) {
  for (const std::int64_t top : {y - thickness, y + height}) {
    fill(x - thickness, top, width + 2 * thickness, thickness, colour);
  }
  for (const std::int64_t left : {x - thickness, x + width})
    fill(left, y, thickness, height, colour);
}

void Canvas::text(std::int64_t x, std::int64_t y, std::string_view words, std::int64_t dot,
                  std::uint32_t colour) {
  for (const char letter : words) {
    const std::string_view dots = glyphs.at(letter);
    for (std::int64_t i = 0; i < std::ssize(dots); ++i) {
      if (dots[i] == '#')
        fill(x + i % letter_width * dot, y + i / letter_width * dot, dot, dot, colour);
    }
    x += letter_width * dot;
  }
}

}  // namespace voxlane::cli
