// `voxlane register`.

#include <fmt/format.h>

#include <cmath>

#include "commands.hpp"
#include "inputs.hpp"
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

}  // namespace voxlane::cli
