// `voxlane speckle`.

#include <fmt/format.h>

#include "commands.hpp"
#include "contrast_pages.hpp"
#include "flow_picture.hpp"
#include "frames.hpp"
#include "options.hpp"
#include "refuse.hpp"
#include "results_folder.hpp"
#include "signals.hpp"
#include "staged_files.hpp"
#include "traces.hpp"
#include "voxlane/io.hpp"

namespace voxlane::cli {
namespace {

/// A glint lowers K, and so would pass for a fast flow.
template <class Count>
void warn_of_clipping(const void* frame, std::int64_t pixels) {
  constexpr Count top = std::numeric_limits<Count>::max();
  const auto clipped = std::ranges::count(std::span(static_cast<const Count*>(frame), pixels), top);
  if (clipped * 1000 <= pixels) return;
  fmt::print(stderr,
             "voxlane: warning: {0} pixels of the first frame are at {1}, and read as fast flow; "
             "--saturation {1} leaves them out\n",
             clipped, top);
}

/// Takes every frame through the stream, and every map to `pages` and `traces`.
void measure_frames(const Frames& frames, SpeckleStream& stream, std::size_t regions,
                    bool minds_saturation, ContrastPages& pages, Traces& traces, const Job& job) {
  std::vector<float> squares(frames.geometry.voxel_count());
  std::vector<double> flows(regions);
  frames.play([&](const void* frame) {
    if (HeldSignals::has_arrived()) throw Cancelled("stopped by a signal");
    if (frames.count) {
      job.show_progress(static_cast<double>(stream.counts().frames) /
                        static_cast<double>(*frames.count));
    }
    if (!minds_saturation && stream.counts().frames == 0) {
      if (frames.type == PixelType::uint8)
        warn_of_clipping<std::uint8_t>(frame, std::ssize(squares));
      if (frames.type == PixelType::uint16)
        warn_of_clipping<std::uint16_t>(frame, std::ssize(squares));
    }
    stream.push({frame});
    const auto number = stream.pull({.region_flow = flows, .squared_contrast = {squares.data()}});
    if (!number) return;  // the rolling window is not full yet
    pages.add(squares);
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
  constexpr std::int64_t four_pulses = 200;
  const Frames frames = frames_of(arguments, four_pulses, options);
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
    measure_frames(frames, stream, traced.size(), arguments.contrast.saturation.has_value(), pages,
                   traces, job);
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

void add_speckle_options(CLI::App& command, SpeckleArguments& arguments) {
  command
      .add_option("IN", arguments.input,
                  "A stack, a folder of numbered frames, or - for raw frames on standard input")
      ->type_name("");
  add_results_folder(command, arguments.folder);
  command.add_flag("--simulate", arguments.simulates,
                   "In place of IN, 200 frames from a simulated camera");
  add_scan_options(command, arguments.scan);
  add_recording_options(command, arguments);
  command
      .add_option("--every", arguments.every,
                  "A TIFF page for each N maps (default: one for the whole recording)")
      ->check(CLI::Range(1, 1 << 30).description(""))
      ->type_name("N");
  command.footer(
      "It writes contrast.tif, flow.tif, flow.png, traces.csv and traces.svg. Examples:\n"
      "  voxlane speckle --simulate flow/\n"
      "  voxlane speckle cortex.tif flow/ --exposure 0.005 --region artery=310,220,12,40\n"
      "  camera | voxlane speckle - flow/ --size 1392x1040 --type uint8 --every 100");
}

SpeckleArguments with_names_in_place(SpeckleArguments arguments) {
  if (arguments.simulates) {
    if (!arguments.folder.empty()) throw CLI::ValidationError("give IN or --simulate, not both");
    std::swap(arguments.input, arguments.folder);
  } else if (arguments.input.empty()) {
    throw CLI::RequiredError("IN or --simulate");
  }
  if (arguments.folder.empty()) throw CLI::RequiredError("OUTDIR");
  return arguments;
}

}  // namespace voxlane::cli
