#include "point_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <span>

#include "cells.hpp"
#include "text.hpp"
#include "voxlane/error.hpp"

namespace voxlane::cli {
namespace {

/// "x" for X, x_mm, "x (mm)" and the like, but not for -x or Δx.
std::string bare_name(std::string_view cell) {
  std::string name;
  for (const unsigned char c : cell)
    if (std::isalnum(c) || c == '-' || c >= 0x80) name += static_cast<char>(std::tolower(c));
  return name.ends_with("mm") ? name.substr(0, name.size() - 2) : name;
}

std::vector<std::string> names_in(std::string_view header) {
  const char separator = separator_of(header);
  std::vector<std::string> names;
  std::ranges::transform(cells_of(header, separator), std::back_inserter(names), bare_name);
  if (separator == ' ') std::erase(names, "");  // the unit in "x (mm)"
  return names;
}

/// Of the first two or three axes, if the header has them all.
std::vector<std::size_t> columns_in(const std::vector<std::string>& names, std::size_t axes) {
  using Axes = std::array<std::string_view, 3>;
  for (const Axes& wanted :
       {Axes{"x", "y", "z"}, {"l", "p", "s"}, {"centroidl", "centroidp", "centroids"}}) {
    std::vector<std::size_t> columns;
    for (const std::string_view name : std::span(wanted).first(axes)) {
      const auto count = std::ranges::count(names, name);
      if (count > 1) throw Error(fmt::format("it has several columns named {}", name));
      if (count == 1) columns.push_back(std::ranges::find(names, name) - names.begin());
    }
    if (columns.size() == axes) return columns;
  }
  if (std::ranges::count(names, "r") > 0 && std::ranges::count(names, "a") > 0)
    throw Error("its points are RAS; negate the first two columns, and name them l and p");
  return {};
}

bool looks_numeric(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("+-.,0123456789eE") == std::string_view::npos &&
         cell.find_first_of("0123456789") != std::string_view::npos && !std::isalpha(cell[0]);
}

}  // namespace

bool is_point_file(const std::filesystem::path& path) {
  const std::string extension = io::lower_case(path.extension().string());
  return std::ranges::count(std::array{".csv", ".tsv", ".txt", ".pts", ".fcsv"}, extension) > 0;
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
  const bool is_elastix = take_elastix_header();
  if (!rows_.empty()) {
    separator_ = separator_of(rows_[0].text);
    for (Row& row : rows_) row.cells = cells_of(row.text, separator_);
    if (!is_elastix && !take_slicer_header() && !take_header()) check_unnamed_columns();
    check_comments();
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
    if (content.starts_with('#')) {
      comments_.push_back({line, text.substr(text.find('#') + 1)});
    } else if (!content.empty() && !content.starts_with("sep=")) {
      rows_.push_back({line, text});
    }
  }
}

bool PointFile::take_elastix_header() {
  const std::string_view kind = rows_.empty() ? "" : without(rows_[0].text, " \t");
  if (kind == "index") throw Error("it holds voxel indices, and not points in mm");
  if (kind != "point") return false;
  const std::string_view count = rows_.size() > 1 ? without(rows_[1].text, " \t") : "";
  if (as_number(count) != static_cast<double>(rows_.size()) - 2) {
    throw Error(fmt::format("it announces '{}' points, and has {}", count,
                            std::max<std::size_t>(rows_.size(), 2) - 2));
  }
  rows_.erase(rows_.begin(), rows_.begin() + 2);
  return true;
}

std::optional<std::string_view> PointFile::setting(std::string_view key) const {
  for (const Row& comment : comments_) {
    const std::size_t sign = comment.text.find('=');
    if (sign != std::string_view::npos && without(comment.text.substr(0, sign), " \t") == key)
      return without(comment.text.substr(sign + 1), " \t");
  }
  return {};
}

bool PointFile::take_slicer_header() {
  const std::optional header = setting("columns");
  const std::string_view system = setting("CoordinateSystem").value_or(header ? "RAS" : "LPS");
  if (system != "LPS" && system != "1")
    throw Error("its CoordinateSystem is not LPS; have 3D Slicer export it as LPS");
  if (!header) return false;
  const std::vector names = names_in(*header);
  take_columns(names);
  // Slicer writes more columns than it names.
  check_widths(std::max(names.size(), rows_[0].cells.size()));
  return true;
}

bool PointFile::take_header() {
  std::vector<std::string> names;
  if (std::ranges::none_of(rows_[0].cells, looks_numeric)) {
    names = names_in(rows_[0].text);
    rows_.erase(rows_.begin());
  } else {
    // NumPy writes its header as a comment.
    for (const Row& comment : comments_) {
      if (comment.line < rows_[0].line && !columns_in(names_in(comment.text), 2).empty())
        names = names_in(comment.text);
    }
    if (names.empty()) return false;
  }
  take_columns(names);
  check_widths(names.size());
  return true;
}

void PointFile::take_columns(const std::vector<std::string>& names) {
  const std::size_t axes = columns_.size();
  columns_ = columns_in(names, axes);
  if (!columns_.empty()) return;
  throw Error(
      fmt::format("its header does not name columns {} (LPS mm), which this transform needs",
                  axes == 3 ? "x, y and z" : "x and y"));
}

/// Row names, and decimal commas, shift the columns. Only their number shows it.
void PointFile::check_widths(std::size_t width) const {
  const bool may_end_early = separator_ == ';' || separator_ == '\t';
  for (const Row& row : rows_) {
    if (row.cells.size() == width || (may_end_early && row.cells.size() < width)) continue;
    throw Error(fmt::format("line {} has {} columns instead of {}; name every column{}", row.line,
                            row.cells.size(), width,
                            separator_ == ',' ? ", and write decimals with a point" : ""));
  }
}

void PointFile::check_unnamed_columns() {
  const std::size_t axes = columns_.size();
  if (separator_ == ',') check_widths(rows_[0].cells.size());
  bool are_pairs = separator_ == ',' && rows_[0].cells.size() >= 2 * axes;
  bool are_numbered = rows_.size() > 1;
  const double first = as_number(rows_[0].cells[0]).value_or(NAN);
  for (std::size_t number = 0; number < rows_.size(); ++number) {
    const std::vector<std::string_view>& cells = rows_[number].cells;
    for (std::size_t i = 0; are_pairs && i < 2 * axes; ++i) {
      are_pairs = cells[i].find_first_not_of(i % 2 == 0 ? "+-0123456789" : "0123456789") ==
                  std::string_view::npos;
    }
    const bool has_spare_number = cells.size() > axes && looks_numeric(cells[axes]);
    has_unnamed_numbers_ |= has_spare_number;
    are_numbered = are_numbered && has_spare_number &&
                   cells[0] == fmt::format("{}", first + static_cast<double>(number));
  }
  if (are_pairs)
    throw Error("its commas may be decimal ones; write decimals with a point, or add a header row");
  if (are_numbered) throw Error("its first column may number the points; add a header row");
}

/// A label such as #1 cannot be told from a point that was struck out.
void PointFile::check_comments() const {
  if (std::ranges::count(columns_, 0) > 0) return;
  for (const Row& comment : comments_) {
    const std::vector cells = cells_of(comment.text, separator_);
    const auto is_coordinate = [&](std::size_t i) {
      return i < cells.size() && looks_numeric(cells[i]);
    };
    if (!std::ranges::all_of(columns_, is_coordinate)) continue;
    throw Error(fmt::format("line {} is a point behind a #; remove it, or put its label in quotes",
                            comment.line));
  }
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
