// `voxlane register`.

#include <fmt/format.h>

#include <cmath>

#include "commands.hpp"
#include "inputs.hpp"
#include "options.hpp"
#include "results_folder.hpp"
#include "signals.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::cli {
namespace {

void print_summary(const Registration& fit, const std::filesystem::path& folder) {
  const auto spelt = [](double metric) {
    return std::isnan(metric) ? "no overlap" : fmt::format("{:.4g}", metric);
  };
  fmt::print("metric   from {} to {}, in {} stages and {:.3g} s\n", spelt(fit.metric_before),
             spelt(fit.metric_after), fit.stages.size(), fit.seconds);
  fmt::print("overlap  {:.1f}% of the fixed {}\n", 100 * fit.overlap,
             fit.options.fixed_mask ? "mask" : "scan");
  fmt::print("Jacobian {:.3g} at the least\n", fit.least_jacobian);
  fmt::print("report   {}\n", (folder / "report.html").string());
}

}  // namespace

void register_scans(const RegisterArguments& arguments, const JobOptions& options) {
  std::vector inputs{arguments.fixed, arguments.moving};
  std::vector scans{load(arguments.fixed, arguments.fixed_scan, options),
                    load(arguments.moving, arguments.moving_scan, options)};
  const std::string fixed_name = name_for_report(arguments.fixed, arguments.fixed_scan);
  const std::string moving_name = name_for_report(arguments.moving, arguments.moving_scan);
  RegistrationOptions settings = arguments.options;
  if (arguments.fixed_mask)
    settings.fixed_mask = load(inputs.emplace_back(*arguments.fixed_mask), options);
  if (arguments.moving_mask)
    settings.moving_mask = load(inputs.emplace_back(*arguments.moving_mask), options);
  if (arguments.initial == "headers") {
    settings.initial = Transform();
  } else if (arguments.initial) {
    protect_from_stats(inputs.emplace_back(*arguments.initial), options);
    settings.initial = read_transform(*arguments.initial);
  }
  // The statistics may go into the folder, so it is made first.
  make_results_folder(arguments.folder,
                      {"transform.h5", "field.nii.gz", "inverse_field.nii.gz", "warped.nii.gz",
                       "report.json", "report.html"},
                      inputs, options);
  const Job job(options);
  // Each is needed many times, and is read once.
  for (Image& scan : scans) scan = scan.evaluate(job.context());
  const Registration fit = register_images(scans[0], scans[1], settings, job.context());
  std::vector<std::string> warnings;
  {
    const HeldSignals held;
    warnings = write_registration(fit, arguments.folder, fixed_name, moving_name, job.context());
  }
  print_summary(fit, arguments.folder);
  std::fflush(stdout);
  for (const std::string& warning : warnings) fmt::print(stderr, "voxlane: warning: {}\n", warning);
  job.finish();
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
  add_results_folder(command, arguments.folder)->required();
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

}  // namespace voxlane::cli
