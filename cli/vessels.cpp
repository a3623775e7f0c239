// `voxlane vessels`.

#include <fmt/format.h>

#include "commands.hpp"
#include "inputs.hpp"
#include "options.hpp"
#include "results_folder.hpp"
#include "signals.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::cli {

void report_vessels(const Vessels& found, const std::filesystem::path& folder,
                    const std::string& title, const Job& job) {
  {
    const HeldSignals held;
    write_vessels(found, folder, title, job.context());
  }
  double length = 0;
  for (const Branch& branch : found.branches) length += branch.length;
  fmt::print("sought   {} vessels with radii from {:.3g} to {:.3g} mm\n",
             found.polarity == Polarity::dark ? "dark" : "bright", found.min_radius,
             found.max_radius);
  if (found.tissue_ceiling) fmt::print("tissue   values up to {:.4g}\n", *found.tissue_ceiling);
  if (found.blood_pool) {
    fmt::print(
        "kept     what joins the heart and great vessels ({:.0f} HU); --mask overrides that\n",
        *found.blood_pool);
  }
  fmt::print("found    {} branches, {:.5g} mm in all\n", found.branches.size(), length);
  fmt::print("report   {}\n", (folder / "report.html").string());
}

void find_vessels(const VesselsArguments& arguments, const JobOptions& options) {
  const Image scan = load(arguments.input, arguments.scan, options);
  const std::string title = name_for_report(arguments.input, arguments.scan);
  VesselsOptions settings = arguments.options;
  if (arguments.mask) settings.mask = load(*arguments.mask, options);
  // The statistics may go into the folder, so it is made first.
  make_results_folder(arguments.folder,
                      {"vesselness.nii.gz", "mask.nii.gz", "centerlines.nii.gz", "centerlines.vtp",
                       "surface.stl", "branches.csv", "report.html"},
                      {arguments.input, arguments.mask.value_or("")}, options);
  const Job job(options);
  report_vessels(vessels(scan, settings, job.context()), arguments.folder, title, job);
  job.finish();
}

void add_vessels_options(CLI::App& command, VesselsArguments& arguments) {
  add_input(command, arguments)->required();
  add_results_folder(command, arguments.folder)->required();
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
  add_optional(command, "--mask", arguments.mask,
               "An image on the scan's grid that is not 0 where vessels may be");
  command.footer(
      "It writes vesselness.nii.gz, mask.nii.gz, centerlines.nii.gz, centerlines.vtp, "
      "surface.stl,\n"
      "branches.csv and report.html. Example:\n"
      "  voxlane vessels mra.nii.gz vessels/ --max-radius 4 --mask brain.nii.gz");
}

}  // namespace voxlane::cli
