#include "scan_options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <regex>

namespace voxlane::cli {
namespace {

/// One to three numbers over 0, with x or a comma between them. Empty for any other text.
template <class T>
std::vector<T> extents_in(std::string text) {
  std::ranges::replace(text, 'x', ',');
  std::vector<T> extents;
  for (const std::string& part : CLI::detail::split(text + ',', ',')) {
    T value = 0;
    const char* const end = part.data() + part.size();
    if (std::from_chars(part.data(), end, value).ptr != end || !(value > 0)) return {};
    extents.push_back(value);
  }
  if (extents.size() > 3) return {};
  return extents;
}

Index parse_raw_size(const std::string& option, const std::string& text) {
  const auto size = extents_in<std::int64_t>(text);
  if (size.size() < 2)
    throw CLI::ValidationError(option, fmt::format("'{}' is not a size such as 512x512x300", text));
  return {size[0], size[1], size.size() > 2 ? size[2] : 1};
}

std::array<double, 3> parse_raw_spacing(const std::string& option, const std::string& text) {
  const auto mm = extents_in<double>(text);
  if (mm.empty()) {
    throw CLI::ValidationError(
        option, fmt::format("'{}' is not a spacing such as 0.5 or 0.7,0.7,2.5", text));
  }
  if (mm.size() == 1) return {mm[0], mm[0], mm[0]};
  return {mm[0], mm[1], mm.size() > 2 ? mm[2] : 1};
}

/// CLI11 would take 010 as octal, and files are numbered so.
std::int64_t parse_whole_number(const std::string& option, const std::string& text) {
  std::int64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc{} || stop != end)
    throw CLI::ValidationError(option, fmt::format("'{}' is not a whole number", text));
  return number;
}

/// An empty `group` keeps them out of the help.
void add_in_group(CLI::App& command, ScanOptions& options, const std::string& group) {
  const auto add = [&](const char* name, auto& field, auto parse, const char* type,
                       const char* help) {
    const std::string option = options.prefix + name;
    command
        .add_option_function<std::string>(
            option,
            [&field, option, parse](const std::string& text) { field = parse(option, text); }, help)
        ->type_name(type)
        ->group(group);
  };
  add("series", options.series, parse_whole_number, "N", "By the number that `voxlane info` lists");
  add("time", options.time, parse_whole_number, "N", "A time point, from 0");
  add("channel", options.channel, parse_whole_number, "N",
      "A channel, an echo or a component, from 0");
  command.add_flag(options.prefix + "regrid{linear}")
      ->description("Resample tilted, sheared or uneven slices; =nearest for labels, or =cubic")
      ->each([&options](const std::string& name) {
        if (name != "linear" && name != "nearest" && name != "cubic")
          throw CLI::ValidationError(fmt::format("'{}' is not linear, nearest or cubic", name));
        options.regrid = name == "nearest" ? Interpolation::nearest
                         : name == "cubic" ? Interpolation::cubic
                                           : Interpolation::linear;
      })
      ->group(group);
  add("raw-size", options.raw_size, parse_raw_size, "WxHxD", "Of a file of bare voxels, x fastest");
  add("raw-type", options.raw_type, parse_pixel_type, "NAME", "uint8, int16, float32 and so on");
  add("raw-spacing", options.raw_spacing, parse_raw_spacing, "X,Y,Z", "In mm (default: 1)");
  add("raw-offset", options.raw_offset, parse_whole_number, "BYTES", "Where the voxels begin");
  command
      .add_flag(options.prefix + "raw-big-endian", options.raw_big_endian, "The high byte is first")
      ->group(group);
}

}  // namespace

void add_scan_options(CLI::App& command, ScanOptions& options) {
  add_in_group(command, options, "Reading IN");
}

void add_scan_options(CLI::App& command, ScanOptions& options, const std::string& role) {
  options.prefix = fmt::format("--{}-", role);
  add_in_group(command, options, "");
}

std::string with_option_names(const std::string& message, const std::string& prefix) {
  const std::string raw = std::regex_replace(message, std::regex("`raw_([a-z]+)`"), "`raw-$1`");
  return std::regex_replace(raw, std::regex("`(series|time|channel|regrid|raw-[a-z]+)`"),
                            "`" + prefix + "$1`");
}

PixelType parse_pixel_type(const std::string& option, const std::string& text) {
  for (int number = 0; number <= static_cast<int>(PixelType::float64); ++number) {
    if (const auto type = static_cast<PixelType>(number); name_of(type) == text) return type;
  }
  throw CLI::ValidationError(
      option, fmt::format("'{}' is not a type such as uint8, uint16 or float32", text));
}

}  // namespace voxlane::cli
