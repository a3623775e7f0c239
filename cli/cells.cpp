#include "cells.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>

namespace voxlane::cli {

std::string_view without(std::string_view text, std::string_view padding) {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

std::vector<std::string_view> cells_of(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  std::size_t start = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i < line.size()) {
      is_quoted ^= line[i] == '"';
      if (is_quoted || (line[i] != separator && (separator != ' ' || line[i] != '\t'))) continue;
    }
    if (separator != ' ' || i > start)
      cells.push_back(without(line.substr(start, i - start), " \t\""));
    start = i + 1;
  }
  return cells;
}

std::optional<double> as_number(std::string_view cell) {
  if (cell.starts_with('+')) cell.remove_prefix(1);
  double number = 0;
  const char* const end = std::to_address(cell.end());
  const auto [stop, error] = std::from_chars(std::to_address(cell.begin()), end, number);
  if (error != std::errc{} || stop != end || !std::isfinite(number)) return {};
  return number;
}

char separator_of(std::string_view line) {
  for (const char separator : {'\t', ';', ','}) {
    const std::vector cells = cells_of(line, separator);
    if (cells.size() < 2) continue;
    const std::vector words = cells_of(cells[0], ' ');
    return words.size() > 1 && as_number(words[0]) && as_number(words[1]) ? ' ' : separator;
  }
  return ' ';
}

}  // namespace voxlane::cli
