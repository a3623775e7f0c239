#pragma once

// What the reports share.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "round_number.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::io {

/// For the content of an element, and not for an attribute.
std::string as_html_text(std::string_view text);

/// `title` is plain text. `style` adds to that of every report.
std::string html_page(std::string_view title, std::string_view style, std::string_view body);

/// One entry of a <dl> of headline numbers.
std::string html_figure(std::string_view name, std::string_view value);

/// An <img> that holds the picture, which passes through `scratch`, a PNG file.
std::string html_picture(const Image& shown, const std::filesystem::path& scratch,
                         const Context& context);

/// A window that a few extreme values do not widen. Both bounds are missing if it has no width.
Bounds window_of(std::vector<float> values);

}  // namespace voxlane::io
