#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <map>
#include <regex>

#include "options.hpp"
#include "render_command.hpp"
#include "voxlane/error.hpp"

namespace voxlane::cli {
namespace {

/// Finite numbers with `separator` between them, and nothing else.
template <class T, std::size_t Count>
std::optional<std::array<T, Count>> separated(const std::string& text, char separator = ',') {
  const std::vector<std::string> parts = CLI::detail::split(text, separator);
  if (parts.size() != Count || text.ends_with(separator)) return {};
  std::array<T, Count> numbers{};
  for (std::size_t i = 0; i < Count; ++i) {
    const char* const last = parts[i].data() + parts[i].size();
    const auto [end, error] = std::from_chars(parts[i].data(), last, numbers[i]);
    if (error != std::errc{} || end != last || !std::isfinite(numbers[i])) return {};
  }
  return numbers;
}

// Each of these says whether the text has the right form.

bool take_mode(const std::string& text, RenderOptions& options) {
  const std::map<std::string, RenderMode> modes{
      {"composite", RenderMode::composite}, {"mip", RenderMode::mip}, {"iso", RenderMode::iso}};
  if (!modes.contains(text)) return false;
  options.mode = modes.at(text);
  return true;
}

bool take_size(const std::string& text, RenderOptions& options) {
  const bool is_square = text.find('x') == std::string::npos;
  const auto size = separated<int, 2>(is_square ? text + 'x' + text : text, 'x');
  if (!size) return false;
  options.width = size->front();
  options.height = size->back();
  return std::ranges::min(*size) > 0;
}

bool take_view(const std::string& text, RenderOptions& options) {
  auto angles = separated<double, 2>(text);
  if (!angles) {
    try {
      const Camera side = camera_from(text);
      angles = {side.azimuth, side.elevation};
    } catch (const Error&) {
      return false;
    }
  }
  options.camera.azimuth = angles->front();
  options.camera.elevation = angles->back();
  return true;
}

bool take_zoom(const std::string& text, RenderOptions& options) {
  const auto zoom = separated<double, 1>(text);
  if (zoom) options.camera.zoom = zoom->front();
  return zoom && zoom->front() > 0;
}

bool take_level(const std::string& text, RenderOptions& options) {
  const auto level = separated<double, 1>(text);
  if (level) options.level = level->front();
  return level.has_value();
}

bool take_window(const std::string& text, RenderOptions& options) {
  const auto ends = separated<double, 2>(text);
  if (ends) options.window = {ends->front(), ends->back()};
  return ends && ends->front() < ends->back();
}

bool take_clip(const std::string& text, RenderOptions& options) {
  const auto numbers = separated<int, 6>(text);
  if (!numbers) return false;
  const auto [x, y, z, width, height, depth] = *numbers;
  options.clip = {{x, y, z}, {width, height, depth}};
  return std::min({x, y, z}) >= 0 && std::min({width, height, depth}) > 0;
}

bool take_background(const std::string& text, RenderOptions& options) {
  const std::string digits = text == "black" ? "000000" : text == "white" ? "ffffff" : text;
  std::smatch parts;
  const std::regex form("#?([0-9a-f]{2})([0-9a-f]{2})([0-9a-f]{2})", std::regex::icase);
  if (!std::regex_match(digits, parts, form)) return false;
  for (std::size_t i = 0; i < 3; ++i)
    options.background[i] = std::stoi(parts[i + 1], nullptr, 16) / 255.0;
  return true;
}

struct PictureOption {
  const char* name;
  const char* type;
  bool (*take)(const std::string& text, RenderOptions& options);
  const char* form;
  const char* help;
};

constexpr std::array<PictureOption, 8> picture_options{{
    {"--mode", "NAME", take_mode, "composite, mip or iso",
     "composite (the default), mip (the largest value on each ray) or iso (a surface)"},
    {"--size", "N|WxH", take_size, "a size such as 512 or 1280x720", "In pixels (default: 768)"},
    {"--view", "SIDE|AZ,EL", take_view,
     "anterior, posterior, left, right, superior, inferior, or two angles such as 30,15",
     "From anterior (the default), posterior, left, right, superior or inferior; or degrees "
     "towards the patient's left and head"},
    {"--zoom", "FACTOR", take_zoom, "a number over 0, such as 1.5",
     "At 1, the default, the volume fits from every side"},
    {"--level", "VALUE", take_level, "a number such as -12.5",
     "Of the surface in iso (default: from the histogram)"},
    {"--window", "LOW,HIGH", take_window, "a lower and a higher value, such as -160,240",
     "Black and white in mip (default: from the histogram)"},
    {"--clip", "X,Y,Z,W,H,D", take_clip, "a first voxel and a size, such as 0,0,40,256,256,80",
     "Show only this block of voxels"},
    {"--background", "COLOUR", take_background, "black, white, or RRGGBB such as 1a2b3c",
     "black (the default), white, or RRGGBB in hexadecimal"},
}};

}  // namespace

void add_render_options(CLI::App& command, RenderArguments& arguments) {
  for (const PictureOption& option : picture_options) {
    const auto take = [&](const std::string& text) {
      if (option.take(text, arguments.options)) return;
      throw CLI::ValidationError(option.name, fmt::format("'{}' is not {}", text, option.form));
    };
    command.add_option_function<std::string>(option.name, take, option.help)
        ->type_name(option.type);
  }
  command.add_flag_callback(
      "--parallel", [&] { arguments.options.camera.view_angle = 0; },
      "Parallel rays, in place of perspective");
  const std::vector<std::string> presets = transfer_presets();
  CLI::Option* preset = add_optional(command, "--preset", arguments.preset,
                                     fmt::format("The look of composite: {} (default: auto)",
                                                 fmt::join(presets, ", ")))
                            ->check(CLI::IsMember(presets).description(""))
                            ->type_name("NAME");
  add_optional(command, "--transfer", arguments.transfer,
               "The same from a file: voxlane's .json, or 3D Slicer's .vp or .vp.json")
      ->excludes(preset);
  add_optional(command, "--labels", arguments.labels,
               "A mask or labels on the volume's grid, to lay over it");
  add_optional(command, "--turntable", arguments.turntable,
               "N pictures of one turn around the patient, as OUT_000.png and so on")
      ->check(CLI::Range(1, 100'000).description(""))
      ->type_name("N");
  command.footer(
      "Examples:\n"
      "  voxlane render ct.nii.gz bone.png --preset ct-bone --view 30,15\n"
      "  voxlane render mra.nii.gz mip.png vesselness --mode mip --view superior\n"
      "  voxlane render ct.nii.gz spin.png --labels organs.nii.gz --turntable 36");
}

const RenderArguments& fitting_their_mode(const RenderArguments& arguments) {
  const RenderOptions& options = arguments.options;
  const auto check = [&](bool is_given, RenderMode mode, const char* complaint) {
    if (is_given && options.mode != mode) throw CLI::ValidationError(complaint);
  };
  check(arguments.preset.has_value(), RenderMode::composite, "--preset is for --mode composite");
  check(arguments.transfer.has_value(), RenderMode::composite,
        "--transfer is for --mode composite");
  check(options.window.lower.has_value(), RenderMode::mip, "--window is for --mode mip");
  check(options.level.has_value(), RenderMode::iso, "--level is for --mode iso");
  return arguments;
}

}  // namespace voxlane::cli
