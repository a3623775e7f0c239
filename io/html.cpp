#include "html.hpp"

#include <fmt/format.h>
#include <itksys/Base64.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "voxlane/io.hpp"

namespace voxlane::io {
namespace {

constexpr std::string_view page_style = R"(
body { background: #14161a; color: #dde1e6; font: 15px/1.5 system-ui, sans-serif; margin: 2em auto; max-width: 75em; padding: 0 1em }
h1, h2 { font-weight: 500; overflow-wrap: anywhere } h2 { font-size: 1.1em; margin: 2em 0 .5em }
dl { display: flex; flex-wrap: wrap; gap: 1em 3em } dt, p { color: #98a1ac } dd { font-size: 1.4em; margin: 0 }
polyline { fill: none; stroke-linecap: round; stroke-linejoin: round }
text { fill: #98a1ac; font-size: 13px })";

}  // namespace

std::string as_html_text(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    safe += c == '<' || c == '>' || c == '&' ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return safe;
}

std::string html_page(std::string_view title, std::string_view style, std::string_view body) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<title>{0}</title>\n"
      "<style>{1}{2}</style>\n</head>\n<body>\n<h1>{0}</h1>\n{3}</body>\n</html>\n",
      as_html_text(title), page_style, style, body);
}

std::string html_figure(std::string_view name, std::string_view value) {
  return fmt::format("<div><dt>{}</dt><dd>{}</dd></div>\n", name, value);
}

std::string html_picture(const Image& shown, const std::filesystem::path& scratch,
                         const Context& context) {
  write(shown, scratch, context);
  std::ifstream file(scratch, std::ios::binary);
  const std::vector<unsigned char> png(std::istreambuf_iterator<char>(file), {});
  std::string text(png.size() / 3 * 4 + 4, 0);
  text.resize(itksysBase64_Encode(png.data(), png.size(),
                                  reinterpret_cast<unsigned char*>(text.data()), 0));
  return fmt::format("<img alt=\"\" src=\"data:image/png;base64,{}\">\n", text);
}

Bounds window_of(std::vector<float> values) {
  std::erase_if(values, [](float value) { return !std::isfinite(value); });
  if (values.empty()) return {};
  const auto ranked = [&](std::ptrdiff_t rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return double{values[rank]};
  };
  const std::ptrdiff_t extremes = std::ssize(values) / 500;
  const double lower = ranked(extremes);
  const double upper = ranked(std::ssize(values) - 1 - extremes);
  return lower < upper ? Bounds{lower, upper} : Bounds{};
}

}  // namespace voxlane::io
