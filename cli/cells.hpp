#pragma once

// The cells in a line of a table.

#include <optional>
#include <string_view>
#include <vector>

namespace voxlane::cli {

/// With none of the characters of `padding` at either end.
std::string_view without(std::string_view text, std::string_view padding);

/// The first of tab, semicolon and comma that parts the line, unless blanks part its numbers. A
/// space stands for any run of blanks.
char separator_of(std::string_view line);

/// Without their quotes and the blanks around them.
std::vector<std::string_view> cells_of(std::string_view line, char separator);

/// If the cell is a finite one.
std::optional<double> as_number(std::string_view cell);

}  // namespace voxlane::cli
