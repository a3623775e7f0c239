#include "view_command.hpp"

#include <fmt/ranges.h>

#include <csignal>
#include <thread>

#include "inputs.hpp"
#include "options.hpp"
#include "refuse.hpp"
#include "signals.hpp"
#include "view/server.hpp"
#include "view/speckle_site.hpp"
#include "view/volume.hpp"
#include "view/volume_site.hpp"
#include "voxlane/io.hpp"

namespace voxlane::cli {
namespace {

viewer::Study study_of(const ViewArguments& arguments, const JobOptions& options,
                       const Context& context) {
  viewer::Study study{.name = arguments.input,
                      .image = load(arguments.input, arguments.scan, options),
                      .preset = arguments.preset};
  if (arguments.transfer) {
    protect_from_stats(*arguments.transfer, options);
    study.transfer = read_transfer_function(*arguments.transfer);
  }
  if (arguments.labels) {
    const Image labels = load(*arguments.labels, options);
    const int dimension = study.image.geometry().dimension();
    if (labels.components() > 1 || labels.geometry().dimension() != dimension) {
      io::refuse("--labels: {} is not a {}D image of one component", *arguments.labels, dimension);
    }
    // Rounded as the renderer does, so that the slices agree with it.
    study.labels = (viewer::has_fractions(labels) ? cast(labels, {PixelType::uint32}) : labels)
                       .evaluate(context);
  }
  study.image = study.image.evaluate(context);
  return study;
}

viewer::FrameSource frame_source_of(const ViewArguments& arguments, const JobOptions& options) {
  const Frames frames = frames_of(arguments, std::numeric_limits<std::int64_t>::max(), options);
  const Index& size = frames.geometry.size;
  constexpr std::int64_t most_oblong = 16;
  if (!arguments.size && size[1] > most_oblong * size[0]) {
    io::refuse("{} is {}x{}; --size cuts a tall image into frames", arguments.input, size[0],
               size[1]);
  }
  const bool is_live = arguments.input == "-";
  viewer::FrameSource source{arguments.input.empty() ? "Simulated camera"
                             : is_live               ? "Standard input"
                                                     : arguments.input,
                             size,
                             frames.type,
                             frames.play,
                             is_live,
                             stream_options_of(arguments, options)};
  for (const auto& [name, region] : regions_of(arguments, size)) {
    source.landmarks.push_back({name, region});
  }
  return source;
}

}  // namespace

void add_view_options(CLI::App& command, ViewArguments& arguments) {
  command.add_option("--port", arguments.port, "To listen on, at 127.0.0.1 (default: a free one)")
      ->check(CLI::Range(1, 65535).description(""))
      ->type_name("N");
  CLI::Option* labels =
      add_optional(command, "--labels", arguments.labels, "A mask or labels to lay over IN");
  const std::vector<std::string> presets = transfer_presets();
  CLI::Option* preset =
      command
          .add_option("--preset", arguments.preset,
                      fmt::format("The first look in 3D: {}", fmt::join(presets, ", ")))
          ->check(CLI::IsMember(presets).description(""))
          ->type_name("NAME");
  CLI::Option* transfer =
      add_optional(command, "--transfer", arguments.transfer,
                   "The same from voxlane's .json, or 3D Slicer's .vp or .vp.json")
          ->excludes(preset);
  CLI::Option* speckle =
      command
          .add_flag("--speckle", arguments.is_speckle,
                    "Show live maps of flow: of the simulated camera, of raw frames on standard "
                    "input (-), or of IN played over and over")
          ->excludes(labels, preset, transfer);
  const std::size_t others = command.get_options().size();
  arguments.contrast.average = 5;
  add_recording_options(command, arguments);
  const std::vector<CLI::Option*> all = command.get_options();
  for (CLI::Option* option : std::span(all).subspan(others))
    option->needs(speckle)->group("With --speckle");
  command.footer(
      "It prints an address for a browser, and serves until Ctrl-C. Examples:\n"
      "  voxlane view ct.nii.gz --preset ct-bone\n"
      "  voxlane view t1.nii.gz --labels tumour.nii.gz --port 8000\n"
      "  voxlane view --speckle\n"
      "  camera | voxlane view --speckle - --size 1392x1040 --type uint8");
}

void view(const ViewArguments& arguments, const JobOptions& options) {
  if (arguments.input.empty() && !arguments.is_speckle) throw CLI::RequiredError("IN or --speckle");
  const Job job(options);
  viewer::Server server(arguments.port);
  const viewer::Site site =
      arguments.is_speckle
          ? viewer::speckle_site(frame_source_of(arguments, options), options.context)
          : viewer::volume_site(study_of(arguments, options, job.context()), options.context);
  server.start(site);

  const HeldSignals held;
  // A browser that leaves in the middle of a reply must not end the viewer.
  std::signal(SIGPIPE, SIG_IGN);
  fmt::print("{}\n", server.address());
  if (std::fflush(stdout) != 0) io::refuse("cannot write to standard output");
  fmt::print(stderr,
             "Open that address in a browser; Ctrl-C ends the viewer. From another machine, first "
             "run:\n  ssh -N -L {0}:127.0.0.1:{0} THIS_MACHINE\n",
             server.port());
  while (!HeldSignals::has_arrived()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  job.finish(site.statistics());
}

}  // namespace voxlane::cli
