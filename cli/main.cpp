#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <regex>

#include "commands.hpp"
#include "options.hpp"
#include "render_command.hpp"
#include "view_command.hpp"
#include "voxlane/error.hpp"

namespace voxlane::cli {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

/// "512M" or "1.5GiB" in bytes. The units are powers of 1024.
std::int64_t parse_bytes(const std::string& text) {
  const std::regex form(R"((\d{1,15}(?:\.\d{1,15})?) ?(?:([KMGT])i?)?B?)", std::regex::icase);
  std::smatch parts;
  double bytes = 0;
  if (std::regex_match(text, parts, form)) {
    const auto power =
        parts[2].matched
            ? 1 + std::string_view("KMGT").find(static_cast<char>(std::toupper(*parts[2].first)))
            : 0;
    bytes = std::stod(parts[1]) * std::pow(1024, power);
  }
  if (bytes < 1 || bytes > 0x1p62) {
    throw CLI::ValidationError("--memory",
                               fmt::format("'{}' is not a size such as 512M or 1.5G", text));
  }
  return static_cast<std::int64_t>(bytes);
}

void add_job_options(CLI::App& command, JobOptions& options) {
  command
      .add_option("--device", options.context.device,
                  "auto, cpu, cuda[:N] or opencl[:N] (default: VOXLANE_DEVICE, or auto)")
      ->type_name("NAME");
  command
      .add_option_function<std::string>(
          "--memory", [&](const std::string& text) { options.context.memory = parse_bytes(text); },
          "The most memory to use on the device, as 512M or 2G (default: what is free); larger "
          "work runs in tiles")
      ->type_name("SIZE");
  command.add_option("--threads", options.context.threads, "CPU threads (default: one a core)")
      ->check(CLI::Range(1, 1 << 16).description(""))
      ->type_name("N");
  command.add_option("--stats", options.stats_path, "Write times and byte counts as JSON")
      ->type_name("FILE");
  command.add_flag_callback(
      "--explain", [&] { options.plans = stdout; },
      "Print the plan before it runs: kernels, tiles, transfers, memory");
}

template <class Arguments>
CLI::Option* add_input(CLI::App& command, Arguments& arguments) {
  add_scan_options(command, arguments.scan);
  return command
      .add_option("IN", arguments.input,
                  "An image file, or a folder with DICOM series or numbered slices")
      ->type_name("");
}

void add_steps(CLI::App& command, std::vector<std::string>& steps) {
  command
      .add_option(
          "STEPS", steps,
          "Operations, each followed by its key=value settings; @FILE reads them from a file")
      ->type_name("");
}

void add_vessels_options(CLI::App& command, VesselsArguments& arguments) {
  add_input(command, arguments)->required();
  command
      .add_option("OUTDIR", arguments.folder, "The folder for the results; it is made if need be")
      ->type_name("")
      ->required();
  VesselsOptions& options = arguments.options;
  add_optional(command, "--min-radius", options.min_radius,
               "The least radius to search for (default: about a voxel)");
  add_optional(command, "--max-radius", options.max_radius,
               "The largest (default: about 12 voxels, or 18 mm in a CT)");
  command
      .add_option_function<std::string>(
          "--polarity",
          [&](const std::string& name) {
            if (name != "auto")
              options.polarity = name == "dark" ? Polarity::dark : Polarity::bright;
          },
          "Whether vessels are bright or dark (default: auto)")
      ->check(CLI::IsMember({"auto", "bright", "dark"}).description(""))
      ->type_name("WHICH");
  command
      .add_option_function<std::string>(
          "--mask", [&](const std::string& path) { arguments.mask = path; },
          "An image on the scan's grid that is not 0 where vessels may be")
      ->type_name("FILE");
  command.footer(
      "It writes vesselness.nii.gz, mask.nii.gz, centerlines.nii.gz, centerlines.vtp, "
      "surface.stl,\n"
      "branches.csv and report.html. Example:\n"
      "  voxlane vessels mra.nii.gz vessels/ --max-radius 4 --mask brain.nii.gz");
}

/// `names` are in the order of the enumeration.
template <class Enum>
void add_choice(CLI::App& command, const std::string& name, Enum& value,
                const std::vector<std::string>& names, const std::string& help) {
  command
      .add_option_function<std::string>(
          name,
          [&value, names](const std::string& given) {
            value = static_cast<Enum>(std::ranges::find(names, given) - names.begin());
          },
          help)
      ->check(CLI::IsMember(names).description(""))
      ->type_name("NAME");
}

void add_register_options(CLI::App& command, RegisterArguments& arguments) {
  command
      .add_option("FIXED", arguments.fixed,
                  "The scan that stays, and gives its grid to the results")
      ->type_name("")
      ->required();
  command.add_option("MOVING", arguments.moving, "The scan that is aligned to it")
      ->type_name("")
      ->required();
  command
      .add_option("OUTDIR", arguments.folder, "The folder for the results; it is made if need be")
      ->type_name("")
      ->required();
  add_scan_options(command, arguments.fixed_scan, "fixed");
  add_scan_options(command, arguments.moving_scan, "moving");
  RegistrationOptions& options = arguments.options;
  add_choice(command, "--transform", options.transform,
             {"rigid", "affine", "bspline", "diffeomorphic"},
             "rigid, affine, bspline (the default) or diffeomorphic");
  add_choice(command, "--metric", options.metric, {"mi", "nmi", "lcc", "mse"},
             "mi (mutual information, the default), nmi (normalised), lcc (local correlation) or "
             "mse (mean squares)");
  add_optional(command, "--fixed-mask", arguments.fixed_mask,
               "An image that is not 0 where the fixed scan counts");
  add_optional(command, "--moving-mask", arguments.moving_mask, "The same for the moving scan");
  add_optional(command, "--initial", arguments.initial,
               "A linear transform to start from, or `headers` to trust them (default: a search)");
  add_optional(command, "--resolution", options.resolution, "The voxel size of the finest level");
  add_optional(command, "--grid-spacing", options.grid_spacing,
               "Between the control points of the finest level");
  add_optional(command, "--stiffness", options.stiffness, "More gives a smoother deformation");
  add_optional(command, "--window", options.window,
               "The width of lcc's window at the finest level");
  command
      .add_option("--bins", options.bins,
                  fmt::format("Of mi and nmi, along each axis (default: {})", options.bins))
      ->type_name("N");
  command
      .add_option("--max-steps", options.max_steps,
                  fmt::format("Of each stage (default: {})", options.max_steps))
      ->type_name("N");
  command.add_flag_callback(
      "--no-bias-correction", [&] { options.correct_bias = false; },
      "Fit the scans with their shading as it is");
  command.footer(
      "Each scan takes `voxlane run`'s options for reading IN, as --fixed-series or "
      "--moving-time.\n"
      "Lengths that are not given follow from the scans. It writes transform.h5, field.nii.gz,\n"
      "inverse_field.nii.gz, warped.nii.gz, report.json and report.html. Examples:\n"
      "  voxlane register t2.nii.gz t1.nii.gz aligned/ --transform rigid\n"
      "  voxlane register baseline.mha followup.mha aligned/ --fixed-mask lungs.mha");
}

void add_apply_options(CLI::App& command, ApplyArguments& arguments) {
  const auto add_file = [&](const char* name, std::string& path, const char* help) {
    command.add_option(name, path, help)->type_name("")->required();
  };
  add_file("TRANSFORM", arguments.transform,
           "ITK's .h5, .tfm, .txt or .mat, or an image of LPS displacements");
  add_file("IN", arguments.input, "An image, or points in LPS mm as .csv, .tsv, .txt or .pts");
  add_file("OUT", arguments.output, "An image, or points in the layout of IN; - prints points");
  command
      .add_option_function<std::string>(
          "--like", [&](const std::string& path) { arguments.like = path; },
          "An image whose grid the result gets (default: IN's own); it takes --like-series and so "
          "on")
      ->type_name("FILE");
  add_scan_options(command, arguments.scan);
  add_scan_options(command, arguments.like_scan, "like");
  command.add_flag("--inverse", arguments.inverse, "Go the other way");
  CLI::Option* labels = command.add_flag("--labels", arguments.labels,
                                         "IN is a label map: keep its type, and mix no values");
  command
      .add_option_function<std::string>(
          "--interpolation",
          [&](const std::string& name) {
            arguments.interpolation = name == "nearest" ? Interpolation::nearest
                                      : name == "cubic" ? Interpolation::cubic
                                                        : Interpolation::linear;
          },
          "nearest, linear or cubic (default: linear)")
      ->check(CLI::IsMember({"nearest", "linear", "cubic"}).description(""))
      ->type_name("WHICH")
      ->excludes(labels);
  add_optional(command, "--value", arguments.value, "What stands beyond IN (default: 0)")
      ->type_name("NUMBER");
  command.footer(
      "Images and points travel in opposite directions. A registration's transform takes points\n"
      "of the fixed scan to the moving one, and thereby pulls the moving image onto the fixed:\n"
      "  voxlane apply transform.h5 moving.nii.gz on_fixed.nii.gz --like fixed.nii.gz\n"
      "  voxlane apply transform.h5 fixed_points.csv in_moving.csv\n"
      "  voxlane apply transform.h5 fixed.nii.gz on_moving.nii.gz --like moving.nii.gz --inverse\n"
      "  voxlane apply transform.h5 moving_points.csv in_fixed.csv --inverse");
}

void add_speckle_options(CLI::App& command, SpeckleArguments& arguments) {
  command
      .add_option("IN", arguments.input,
                  "A stack, a folder of numbered frames, or - for raw frames on standard input")
      ->type_name("");
  command
      .add_option("OUTDIR", arguments.folder, "The folder for the results; it is made if need be")
      ->type_name("");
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

/// With --simulate, the one name that is given is the folder's.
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

int main(int argc, char** argv) {
  CLI::App app("Medical and microscopy image processing on CUDA, OpenCL and the CPU.", "voxlane");
  app.set_version_flag("--version", "voxlane " VOXLANE_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Try:  voxlane run head.nii.gz edges.nii.gz gaussian sigma=1.5 gradient_magnitude");
  JobOptions job;

  RunArguments run_arguments;
  CLI::App* command = app.add_subcommand("run", "Apply steps to an image, or convert it");
  add_input(*command, run_arguments)->required();
  command
      ->add_option(
          "OUT", run_arguments.output,
          "The result: .nii.gz, .nii, .nrrd, .mha, .tif, .png, .jpg, or FOLDER/ for slices")
      ->type_name("")
      ->required();
  add_steps(*command, run_arguments.steps);
  add_job_options(*command, job);
  command->footer(
      "Examples (`voxlane ops` lists the operations):\n"
      "  voxlane run head.nii.gz edges.nii.gz gaussian sigma=1.5 gradient_magnitude\n"
      "  voxlane run ct.nii.gz bone.nrrd gaussian sigma=1,1,2.5 threshold lower=300\n"
      "  voxlane run dicom/ front.png max_projection axis=y picture");
  command->callback([&] { run(run_arguments, job); });

  MeasureArguments measure_arguments;
  command =
      app.add_subcommand("measure", "Write each label's volume, place and intensities as CSV");
  add_input(*command, measure_arguments)->required();
  command->add_option("OUT", measure_arguments.output, "The table: a .csv file, or - to print it")
      ->type_name("")
      ->required();
  add_steps(*command, measure_arguments.steps);
  command
      ->add_option_function<std::string>(
          "--intensity", [&](const std::string& path) { measure_arguments.intensity = path; },
          "An image on the labels' grid, for their min, max, mean and std; it takes "
          "--intensity-series and so on")
      ->type_name("FILE");
  add_scan_options(*command, measure_arguments.intensity_scan, "intensity");
  add_job_options(*command, job);
  command->footer(
      "The labels are IN after the steps. Examples:\n"
      "  voxlane measure organs.nii.gz organs.csv --intensity ct.nii.gz\n"
      "  voxlane measure ct.nii.gz - threshold lower=300 components relabel min_size=100");
  command->callback([&] {
    if (job.plans && measure_arguments.output == "-") job.plans = stderr;
    measure(measure_arguments, job);
  });

  VesselsArguments vessels_arguments;
  command = app.add_subcommand(
      "vessels", "Find and measure the vessels in an angiogram or a fundus photograph");
  add_vessels_options(*command, vessels_arguments);
  add_job_options(*command, job);
  command->callback([&] { find_vessels(vessels_arguments, job); });

  RegisterArguments register_arguments;
  command = app.add_subcommand("register", "Align two scans, which may differ in contrast");
  add_register_options(*command, register_arguments);
  add_job_options(*command, job);
  command->callback([&] { register_scans(register_arguments, job); });

  ApplyArguments apply_arguments;
  command = app.add_subcommand("apply", "Carry an image, labels or points through a transform");
  add_apply_options(*command, apply_arguments);
  add_job_options(*command, job);
  command->callback([&] {
    if (job.plans && apply_arguments.output == "-") job.plans = stderr;
    cli::apply(apply_arguments, job);
  });

  // Where pip installed this command, its launcher takes `batch` before it gets here.
  app.add_subcommand("batch", "Run steps, vessels or register over a cohort")
      ->prefix_command()
      ->callback([] {
        throw Error("batch comes with the Python package: pip install it, and use its command");
      })
      ->set_help_flag();

  RenderArguments render_arguments;
  command = app.add_subcommand("render", "Draw a volume in 3D, with no display");
  add_input(*command, render_arguments)->required();
  command->add_option("OUT", render_arguments.output, "The picture: .png, .jpg or .tif")
      ->type_name("")
      ->required();
  add_steps(*command, render_arguments.steps);
  add_render_options(*command, render_arguments);
  add_job_options(*command, job);
  command->callback([&] { render_pictures(fitting_their_mode(render_arguments), job); });

  SpeckleArguments speckle_arguments;
  command = app.add_subcommand("speckle", "Map blood flow in a laser speckle recording");
  add_speckle_options(*command, speckle_arguments);
  add_job_options(*command, job);
  command->callback([&] { measure_speckle(with_names_in_place(speckle_arguments), job); });

  ViewArguments view_arguments;
  command = app.add_subcommand("view", "Look at an image, and try steps on it, in a browser");
  add_input(*command, view_arguments);
  add_view_options(*command, view_arguments);
  add_job_options(*command, job);
  command->callback([&] { view(view_arguments, job); });

  InfoArguments info_arguments;
  command = app.add_subcommand(
      "info", "Show an image's geometry, type and range of values, and list a file's series");
  add_input(*command, info_arguments)->required();
  command->add_flag("--json", info_arguments.json, "Print JSON");
  command->add_option("--histogram", info_arguments.histogram_bins, "Add a histogram")
      ->check(CLI::Range(1, 1 << 20).description(""))
      ->type_name("BINS");
  add_job_options(*command, job);
  command->footer("");
  command->callback([&] {
    if (job.plans && info_arguments.json) job.plans = stderr;
    info(info_arguments, job);
  });

  command = app.add_subcommand("devices", "List the devices, and say why any cannot be used");
  command->footer("");
  command->callback(list_devices);

  OpsArguments ops_arguments;
  command = app.add_subcommand("ops", "List the operations, or describe one");
  command->add_option("NAME", ops_arguments.name, "The operation to describe")->type_name("");
  command->add_flag("--markdown", ops_arguments.markdown, "Print the full reference as Markdown");
  command->footer("");
  command->callback([&] { list_operations(ops_arguments); });

  DemoArguments demo_arguments;
  command = app.add_subcommand("demo",
                               "Find the edges in an MRI, and the vessels in a made-up angiogram");
  add_input(*command, demo_arguments);
  command
      ->add_option("--output", demo_arguments.folder,
                   "Where the results go (default: voxlane-demo)")
      ->type_name("FOLDER");
  add_job_options(*command, job);
  command->footer("Without IN it takes the Colin27 head from Debian's package mricron-data.");
  command->callback([&] { demo(demo_arguments, job); });

  try {
    if (argc == 1) throw CLI::CallForHelp();
    if (argv[1][0] != '-' &&
        app.get_subcommands([&](CLI::App* each) { return each->check_name(argv[1]); }).empty()) {
      throw CLI::ValidationError(fmt::format("unknown command '{}'", argv[1]));
    }
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("a command");
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto given = app.get_subcommands();
    fmt::print(stderr, "voxlane: {} (see `voxlane {}--help`)\n", error.what(),
               given.empty() ? "" : given.front()->get_name() + ' ');
    return exit_usage;
  }
  if (std::fflush(stdout) != 0) throw Error("cannot write to standard output");
  return 0;
}

}  // namespace
}  // namespace voxlane::cli

int main(int argc, char** argv) {
  // A file that outgrows its limit is then an error, as on a full disk, and is cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return voxlane::cli::main(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("voxlane: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "voxlane: %s\n", error.what());
  }
  return voxlane::cli::exit_failure;
}
