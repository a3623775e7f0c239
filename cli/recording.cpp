#include "recording.hpp"

#include <fmt/format.h>

#include <regex>

#include "inputs.hpp"
#include "options.hpp"
#include "refuse.hpp"

namespace voxlane::cli {
namespace {

FrameSize parse_frame_size(const std::string& text) {
  std::smatch parts;
  if (!std::regex_match(text, parts, std::regex(R"(([1-9]\d{0,4})[x,]([1-9]\d{0,4}))"))) {
    throw CLI::ValidationError("--size", fmt::format("'{}' is not a size such as 640x480", text));
  }
  return {std::stoi(parts[1]), std::stoi(parts[2])};
}

SpeckleCameraOptions camera_of(const RecordingArguments& arguments) {
  SpeckleCameraOptions camera;
  if (arguments.size) {
    camera.width = (*arguments.size)[0];
    camera.height = (*arguments.size)[1];
  }
  camera.type = arguments.type.value_or(camera.type);
  return camera;
}

}  // namespace

void add_recording_options(CLI::App& command, RecordingArguments& arguments) {
  command
      .add_option_function<std::string>(
          "--size", [&](const std::string& text) { arguments.size = parse_frame_size(text); },
          "Of raw or simulated frames, or of those that stand one above another in IN")
      ->type_name("WxH");
  command
      .add_option_function<std::string>(
          "--type",
          [&](const std::string& text) { arguments.type = parse_pixel_type("--type", text); },
          "Of raw or simulated frames: uint8, uint16, float32 and so on")
      ->type_name("NAME");
  SpeckleContrastOptions& contrast = arguments.contrast;
  add_optional(command, "--window", contrast.window,
               "The odd width of the square in each frame (default: 7, or 1 with --frames)")
      ->type_name("N");
  command.add_option("--frames", contrast.frames, "That one variance is taken over (default: 1)")
      ->type_name("N");
  command
      .add_option("--average", contrast.average,
                  fmt::format("A rolling mean over N maps (default: {})", contrast.average))
      ->type_name("N");
  add_optional(command, "--exposure", arguments.exposure, "Gives the flow index in 1/s")
      ->type_name("SECONDS");
  add_optional(command, "--dark", arguments.dark,
               "A frame without light, or a recording, which gives the variance too");
  command.add_option("--dark-level", contrast.dark_level, "The same as one number")
      ->type_name("COUNTS");
  command.add_option("--dark-variance", contrast.dark_variance, "In counts squared")
      ->type_name("NUMBER");
  command.add_option("--gain", contrast.gain, "Counts for each electron; takes out the shot noise")
      ->type_name("NUMBER");
  add_optional(command, "--saturation", contrast.saturation,
               "A window with a pixel at or over this is not measured")
      ->type_name("COUNTS");
  command.add_option("--region", arguments.regions, "A rectangle to trace; give it again for more")
      ->allow_extra_args(false)
      ->type_name("[NAME=]X,Y,W,H");
}

Frames frames_of(const RecordingArguments& arguments, std::int64_t simulated_count,
                 const JobOptions& options) {
  if (arguments.input.empty()) return simulated_frames(camera_of(arguments), simulated_count);
  if (arguments.input == "-") {
    if (!arguments.size || !arguments.type) io::refuse("raw frames need --size and --type");
    return frames_on_standard_input(*arguments.size, *arguments.type);
  }
  if (arguments.type) io::refuse("--type is for raw or simulated frames; a file has its own");
  return frames_in(load(arguments.input, arguments.scan, options), arguments.input, arguments.size,
                   options.context.threads);
}

std::vector<NamedRegion> regions_of(const RecordingArguments& arguments, const Index& frame) {
  std::vector<NamedRegion> regions = parse_regions(arguments.regions, frame);
  if (regions.empty() && arguments.input.empty()) {
    for (const SpeckleCamera::Patch& patch : SpeckleCamera(camera_of(arguments)).patches()) {
      regions.push_back({patch.name, patch.region});
    }
  }
  return regions;
}

SpeckleStreamOptions stream_options_of(const RecordingArguments& arguments,
                                       const JobOptions& options) {
  SpeckleStreamOptions settings{.contrast = arguments.contrast, .backlog = 1};
  settings.exposure = arguments.exposure.value_or(settings.exposure);
  if (arguments.dark) {
    const std::string& path = *arguments.dark;
    const Image dark = load(path, options);
    settings.contrast.dark =
        arguments.size
            ? recording_of(frames_in(dark, path, arguments.size, options.context.threads))
            : dark;
  }
  return settings;
}

}  // namespace voxlane::cli
