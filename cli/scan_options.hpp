#pragma once

// The options that choose an image from a file or folder, and say how to read it.

#include <string>

#include "voxlane/io.hpp"

namespace CLI {
class App;
}

namespace voxlane::cli {

struct ScanOptions : ReadOptions {
  /// What the command puts before each option's name.
  std::string prefix = "--";
};

/// For IN: --series, --time and so on.
void add_scan_options(CLI::App& command, ScanOptions& options);

/// The same for another scan, as --fixed-series for the `role` "fixed".
void add_scan_options(CLI::App& command, ScanOptions& options, const std::string& role);

/// The library's refusals name a field of ReadOptions, as `time`. This names the option instead.
std::string with_option_names(const std::string& message, const std::string& prefix);

/// `option` is named if the text is no type.
PixelType parse_pixel_type(const std::string& option, const std::string& text);

}  // namespace voxlane::cli
