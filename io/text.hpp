#pragma once

// The text in headers, read the same way in every locale.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>

#include "refuse.hpp"

namespace voxlane::io {

inline std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  return text;
}

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view padding(" \t\r\n\0", 5);
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

/// What follows the first `open`, up to the next `close` or the end. Empty without an `open`.
inline std::string_view between(std::string_view text, std::string_view open, char close) {
  const std::size_t start = text.find(open);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + open.size());
  return text.substr(0, text.find(close));
}

inline double parse_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (error != std::errc{} || stop != end || !std::isfinite(number))
    refuse("its header has a malformed number");
  return number;
}

inline double number_or(std::string_view text, double absent) {
  return trimmed(text).empty() ? absent : parse_number(text);
}

}  // namespace voxlane::io
