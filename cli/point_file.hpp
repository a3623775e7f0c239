#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "voxlane/geometry.hpp"

namespace voxlane::cli {

bool is_point_file(const std::filesystem::path& path);

/// A table of points, or elastix's list of them. All but the coordinates stays as it was typed.
class PointFile {
 public:
  /// Reads `dimension` coordinates of each point. Throws Error, naming the line, if it cannot.
  PointFile(const std::filesystem::path& path, int dimension);
  PointFile(const PointFile&) = delete;
  PointFile& operator=(const PointFile&) = delete;
  ~PointFile() = default;

  const std::vector<Point>& points() const { return points_; }

  /// Whether no header says what its further numbers are. They may be ids, or parts of decimals.
  bool has_unnamed_numbers() const { return has_unnamed_numbers_; }

  /// Counted from 1.
  std::size_t line_of(std::size_t point) const { return rows_[point].line; }

  /// The file, with these points in place of its own.
  std::string text_with(const std::vector<Point>& points) const;

 private:
  /// Its views are of `text_`.
  struct Row {
    std::size_t line;
    std::string_view text;
    std::vector<std::string_view> cells{};
  };

  void parse();
  void find_rows();

  /// Of a comment such as `# key = value`.
  std::optional<std::string_view> setting(std::string_view key) const;

  // Each says whether there is one.
  bool take_elastix_header();
  bool take_slicer_header();
  bool take_header();

  void take_columns(const std::vector<std::string>& names);
  void check_widths(std::size_t width) const;
  void check_unnamed_columns();
  void check_comments() const;
  double number_in(const Row& row, std::size_t column);

  std::string text_;
  std::vector<Row> rows_;
  /// From behind their #.
  std::vector<Row> comments_;
  char separator_ = ' ';
  bool has_decimal_commas_ = false;
  bool has_decimal_points_ = false;
  bool has_unnamed_numbers_ = false;
  /// Where x, y and z are.
  std::vector<std::size_t> columns_;
  std::vector<Point> points_;
};

}  // namespace voxlane::cli
