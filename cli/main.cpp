#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "commands.hpp"
#include "options.hpp"
#include "render_command.hpp"
#include "view_command.hpp"
#include "voxlane/error.hpp"

namespace voxlane::cli {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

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
  add_optional(*command, "--intensity", measure_arguments.intensity,
               "An image on the labels' grid, for their min, max, mean and std; it takes "
               "--intensity-series and so on");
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
