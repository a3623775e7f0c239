#include "point_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <optional>

#include "inputs.hpp"
#include "voxlane/error.hpp"

namespace voxlane::cli {
namespace {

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

/// The first of tab, semicolon and comma that parts the line, unless blanks part its numbers.
char separator_of(std::string_view line) {
  for (const char separator : {'\t', ';', ','}) {
    const std::vector cells = cells_of(line, separator);
    if (cells.size() < 2) continue;
    const std::vector words = cells_of(cells[0], ' ');
    return words.size() > 1 && as_number(words[0]) && as_number(words[1]) ? ' ' : separator;
  }
  return ' ';
}

/// "x" for X, x_mm, "x (mm)" and the like.
std::string bare_name(std::string_view cell) {
  std::string name;
  for (const unsigned char c : cell)
    if (std::isalnum(c)) name += static_cast<char>(std::tolower(c));
  return name.ends_with("mm") ? name.substr(0, name.size() - 2) : name;
}

}  // namespace

bool is_point_file(const std::filesystem::path& path) {
  const std::string extension = lower_case_extension(path);
  return extension == ".csv" || extension == ".tsv" || extension == ".txt" || extension == ".pts";
}

PointFile::PointFile(const std::filesystem::path& path, int dimension) : columns_(dimension) {
  std::iota(columns_.begin(), columns_.end(), 0);
  try {
    if (!std::filesystem::is_regular_file(path)) throw Error("there is no such file");
    std::ifstream file(path, std::ios::binary);
    if (!file) throw Error(std::generic_category().message(errno));
    text_.assign(std::istreambuf_iterator<char>(file), {});
    parse();
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

void PointFile::parse() {
  if (text_.find('\0') != std::string::npos) throw Error("it is not plain text; save it as UTF-8");
  find_rows();
  take_elastix_header();
  if (!rows_.empty()) {
    separator_ = separator_of(rows_[0].text);
    for (Row& row : rows_) row.cells = cells_of(row.text, separator_);
    take_column_names();
  }
  if (rows_.empty()) throw Error("it holds no points");
  for (const Row& row : rows_) {
    Point& point = points_.emplace_back();
    for (std::size_t i = 0; i < columns_.size(); ++i) point[i] = number_in(row, columns_[i]);
  }
}

void PointFile::find_rows() {
  std::string_view rest = text_;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  for (std::size_t line = 1; !rest.empty(); ++line) {
    const std::string_view text = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(text.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
    // A spreadsheet saves an empty row as its separators.
    const std::string_view content = without(text, " \t,;");
    if (!content.empty() && content[0] != '#') rows_.push_back({line, text});
  }
}

void PointFile::take_elastix_header() {
  const std::string_view kind = rows_.empty() ? "" : without(rows_[0].text, " \t");
  if (kind == "index") throw Error("it holds voxel indices, and not points in mm");
  if (kind != "point") return;
  const std::string_view count = rows_.size() > 1 ? without(rows_[1].text, " \t") : "";
  if (as_number(count) != static_cast<double>(rows_.size()) - 2) {
    throw Error(fmt::format("it announces '{}' points, and has {}", count,
                            std::max<std::size_t>(rows_.size(), 2) - 2));
  }
  rows_.erase(rows_.begin(), rows_.begin() + 2);
}

void PointFile::take_column_names() {
  const std::vector cells = rows_[0].cells;
  const auto is_numeric = [](std::string_view cell) {
    return !cell.empty() && cell.find_first_not_of("+-.,0123456789eE") == std::string_view::npos &&
           cell.find_first_of("0123456789") != std::string_view::npos && !std::isalpha(cell[0]);
  };
  if (std::ranges::any_of(cells, is_numeric)) return check_commas(0);
  rows_.erase(rows_.begin());
  check_commas(cells.size());
  std::map<std::string, std::size_t> named;
  for (std::size_t i = 0; i < cells.size(); ++i) named.emplace(bare_name(cells[i]), i);
  for (const std::string_view letters : {"xyz", "lps"}) {
    const auto is_named = [&](char letter) { return named.contains({letter}); };
    if (!std::ranges::all_of(letters.substr(0, columns_.size()), is_named)) continue;
    for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i] = named[{letters[i]}];
    return;
  }
  if (named.contains("r") && named.contains("a"))
    throw Error("its points are RAS; negate the first two columns, and name them l and p");
  throw Error(
      fmt::format("its header does not name columns {} (LPS mm), which this transform needs",
                  columns_.size() == 3 ? "x, y and z" : "x and y"));
}

/// Commas between columns cannot be told from decimal ones, except by their number.
void PointFile::check_commas(std::size_t names) const {
  if (separator_ != ',' || rows_.empty()) return;
  const std::size_t expected = names > 0 ? names : rows_[0].cells.size();
  bool are_pairs = names == 0 && expected >= 2 * columns_.size();
  for (const Row& row : rows_) {
    if (row.cells.size() != expected) {
      throw Error(
          fmt::format("line {} has {} columns, and the first has {}; write decimals with a point",
                      row.line, row.cells.size(), expected));
    }
    for (std::size_t i = 0; are_pairs && i < 2 * columns_.size(); ++i) {
      are_pairs = row.cells[i].find_first_not_of(i % 2 == 0 ? "+-0123456789" : "0123456789") ==
                  std::string_view::npos;
    }
  }
  if (are_pairs)
    throw Error("its commas may be decimal ones; write decimals with a point, or add a header row");
}

double PointFile::number_in(const Row& row, std::size_t column) {
  if (column >= row.cells.size()) {
    throw Error(fmt::format("line {} has {} columns, and this transform needs {} coordinates",
                            row.line, row.cells.size(), columns_.size()));
  }
  std::string cell(row.cells[column]);
  has_decimal_points_ |= cell.find('.') != std::string::npos;
  // Spreadsheets use semicolons just where the comma is decimal. Elsewhere it may mark thousands.
  if (const std::size_t comma = cell.find(','); comma != std::string::npos && separator_ == ';') {
    cell[comma] = '.';
    has_decimal_commas_ = true;
  }
  const std::optional<double> number = as_number(cell);
  if (number && !(has_decimal_commas_ && has_decimal_points_)) return *number;
  const bool has_commas = separator_ != ',' ? row.text.find(',') != std::string_view::npos
                                            : cell.find(' ') != std::string::npos;
  throw Error(fmt::format("line {}: '{}' is not a coordinate{}", row.line, row.cells[column],
                          has_commas || number ? "; write all decimals with a point" : ""));
}

std::string PointFile::text_with(const std::vector<Point>& points) const {
  std::map<std::size_t, std::size_t> axis_in_column;
  for (std::size_t axis = 0; axis < columns_.size(); ++axis) axis_in_column[columns_[axis]] = axis;
  std::string text;
  const char* copied = text_.data();
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    for (const auto& [column, axis] : axis_in_column) {
      const std::string_view cell = rows_[i].cells[column];
      std::string number = fmt::format("{}", points[i][axis]);
      if (has_decimal_commas_) std::ranges::replace(number, '.', ',');
      text.append(copied, std::to_address(cell.begin())).append(number);
      copied = std::to_address(cell.end());
    }
  }
  return text.append(copied, text_.data() + text_.size());
}

}  // namespace voxlane::cli
