// `voxlane speckle`.

#include <fmt/format.h>

#include "commands.hpp"
#include "contrast_pages.hpp"
#include "flow_picture.hpp"
#include "frames.hpp"
#include "inputs.hpp"
#include "refuse.hpp"
#include "results_folder.hpp"
#include "signals.hpp"
#include "staged_files.hpp"
#include "traces.hpp"
#include "voxlane/io.hpp"

namespace voxlane::cli {
namespace {

SpeckleCameraOptions camera_of(const SpeckleArguments& arguments) {
  SpeckleCameraOptions camera;
  if (arguments.size) {
    camera.width = (*arguments.size)[0];
    camera.height = (*arguments.size)[1];
  }
  camera.type = arguments.type.value_or(camera.type);
  return camera;
}

Frames frames_of(const SpeckleArguments& arguments, const JobOptions& options) {
  constexpr std::int64_t four_pulses = 200;
  if (arguments.simulates) return simulated_frames(camera_of(arguments), four_pulses);
  if (arguments.input == "-") {
    if (!arguments.size || !arguments.type) io::refuse("raw frames need --size and --type");
    return frames_on_standard_input(*arguments.size, *arguments.type);
  }
  if (arguments.type) io::refuse("--type is for raw or simulated frames; a file has its own");
  return frames_in(load(arguments.input, options), arguments.input, arguments.size,
                   options.context.threads);
}

/// Those to outline.
std::vector<NamedRegion> regions_of(const SpeckleArguments& arguments, const Index& frame) {
  std::vector<NamedRegion> regions = parse_regions(arguments.regions, frame);
  if (regions.empty() && arguments.simulates) {
    for (const SpeckleCamera::Patch& patch : SpeckleCamera(camera_of(arguments)).patches()) {
      regions.push_back({patch.name, patch.region});
    }
  }
  return regions;
}

SpeckleStreamOptions stream_options_of(const SpeckleArguments& arguments,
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

/// Takes every frame through the stream, and every map to `pages` and `traces`.
void measure_frames(const Frames& frames, SpeckleStream& stream, std::size_t regions,
                    ContrastPages& pages, Traces& traces, const Job& job) {
  std::vector<float> contrast(frames.geometry.voxel_count());
  std::vector<double> flows(regions);
  frames.play([&](const void* frame) {
    if (HeldSignals::has_arrived()) throw Cancelled("stopped by a signal");
    if (frames.count) {
      job.show_progress(static_cast<double>(stream.counts().frames) /
                        static_cast<double>(*frames.count));
    }
    stream.push({frame});
    const auto number = stream.pull({.contrast = {contrast.data()}, .region_flow = flows});
    if (!number) return;  // the rolling window is not full yet
    pages.add(contrast);
    traces.add(*number, flows);
  });
  job.show_progress(1);
}

void check_enough_frames(std::int64_t count, const SpeckleContrastOptions& contrast) {
  const std::int64_t needed = std::int64_t{contrast.frames} + contrast.average - 1;
  if (count >= needed) return;
  io::refuse("the recording has {} frame{}, and a map takes {}{}", count, count == 1 ? "" : "s",
             needed, count == 1 ? "; --size cuts a tall image into frames" : "");
}

}  // namespace

void measure_speckle(const SpeckleArguments& arguments, const JobOptions& options) {
  const Frames frames = frames_of(arguments, options);
  const Index& size = frames.geometry.size;
  if (frames.count) check_enough_frames(*frames.count, arguments.contrast);
  const std::vector<NamedRegion> outlined = regions_of(arguments, size);
  const std::vector traced =
      outlined.empty() ? std::vector<NamedRegion>{{"whole", {{}, size}}} : outlined;
  const SpeckleStreamOptions settings = stream_options_of(arguments, options);
  // The results are images too, and would spoil the folder as a recording.
  for (const std::string& input : {arguments.input, arguments.dark.value_or("")}) {
    std::error_code is_missing;
    if (std::filesystem::equivalent(input, arguments.folder, is_missing)) {
      io::refuse("the results would go among the frames in {}; choose another folder", input);
    }
  }
  // The statistics may go into the folder, so it is made first.
  make_results_folder(arguments.folder,
                      {"contrast.tif", "flow.tif", "flow.png", "traces.csv", "traces.svg"},
                      {arguments.input, arguments.dark.value_or("")}, options);
  const Job job(options);
  const Context& context = job.context();
  SpeckleStream stream(size[0], size[1], frames.type, settings, context);
  std::vector<Region> boxes(traced.size());
  std::ranges::transform(traced, boxes.begin(), &NamedRegion::region);
  stream.set_regions(boxes);

  {
    const HeldSignals held;
    io::StagedFiles files(arguments.folder);
    const auto contrast_path = files.add("contrast.tif");
    const auto flow_path = files.add("flow.tif");
    const auto picture_path = files.add("flow.png");
    Traces traces(traced, files.add("traces.csv"));
    ContrastPages pages(frames.geometry, arguments.every, files.scratch("pages"));
    measure_frames(frames, stream, traced.size(), pages, traces, job);
    const SpeckleCounts counts = stream.counts();
    check_enough_frames(counts.frames, arguments.contrast);

    const Image contrast = pages.finish();
    traces.finish();
    const SpeckleFlowIndexOptions exposure{settings.exposure};
    const std::string_view quantity = arguments.exposure ? "flow index, 1/s" : "flow index";
    const auto flow = speckle_flow_index(pages.overall(), exposure).to_vector<float>(context);
    const Context writer =
        streaming_context(size[0] * size[1] * size_of(PixelType::float32), context.threads());
    write(contrast, contrast_path, writer);
    write(speckle_flow_index(contrast, exposure), flow_path, writer);
    write(flow_picture(flow, size, outlined, quantity), picture_path, writer);
    files.add("traces.svg", traces.svg(quantity));
    files.commit();

    fmt::print("frames   {} of {}x{} {}\n", counts.frames, size[0], size[1], name_of(frames.type));
    fmt::print("maps     {}, in {} page{}\n", counts.pulled, contrast.geometry().size[2],
               contrast.geometry().size[2] == 1 ? "" : "s");
    for (std::size_t i = 0; i < traced.size(); ++i) {
      fmt::print("flow     {:.5g} in {}\n", traces.mean(i), traced[i].name);
    }
    fmt::print("picture  {}\n", (std::filesystem::path(arguments.folder) / "flow.png").string());
    if (std::ranges::max(flow) == 0) {
      fmt::print(stderr,
                 "voxlane: warning: nothing was measured: every window is dark, "
                 "saturated, or no more varied than the noise\n");
    }
  }
  job.finish(stream.statistics());
}

}  // namespace voxlane::cli
