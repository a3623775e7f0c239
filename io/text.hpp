#pragma once

// The text in headers, read the same way in every locale.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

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

/// The parts between separators; none of an empty text.
inline std::vector<std::string_view> parts_of(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator))
    parts.emplace_back(part.begin(), part.end());
  return parts;
}

inline std::optional<double> try_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (error != std::errc{} || stop != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

inline double parse_number(std::string_view text) {
  const std::optional<double> number = try_number(text);
  if (!number) refuse("its header has a malformed number");
  return *number;
}

inline double number_or(std::string_view text, double absent) {
  return trimmed(text).empty() ? absent : parse_number(text);
}

/// A whole number that is not negative.
inline std::int64_t count_or(std::string_view text, std::int64_t absent) {
  if (trimmed(text).empty()) return absent;
  const double number = parse_number(text);
  if (number < 0 || number > 0x1p53 || number != std::floor(number))
    refuse("its header gives an impossible count, {}", number);
  return static_cast<std::int64_t>(number);
}

}  // namespace voxlane::io
