#pragma once

// Lines of numbers that a person may have typed.

#include <string_view>

#include "text.hpp"

namespace voxlane::io {

/// Takes a line off the front of `text`, with its end, which is LF, CR LF or CR.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

inline double typed_number(std::string_view word, int line) {
  try {
    return parse_number(word);
  } catch (const Error&) {
    const bool has_separator = word.find_first_of(",;") != std::string_view::npos;
    refuse("line {}: '{:.40}' is not a number such as -12.5{}", line, word,
           has_separator ? "; write decimals with a point, and part numbers with spaces" : "");
  }
}

}  // namespace voxlane::io
