#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

#include "job.hpp"
#include "recording.hpp"
#include "scan_options.hpp"
#include "voxlane/registration.hpp"
#include "voxlane/resample.hpp"
#include "voxlane/vessels.hpp"

namespace voxlane::cli {

struct RunArguments {
  std::string input;
  std::string output;
  std::vector<std::string> steps;
  ScanOptions scan{};
};

struct MeasureArguments : RunArguments {
  std::optional<std::string> intensity;
  ScanOptions intensity_scan;
};

struct VesselsArguments {
  std::string input;
  std::string folder;
  ScanOptions scan;
  VesselsOptions options;
  std::optional<std::string> mask;
};

struct RegisterArguments {
  std::string fixed;
  std::string moving;
  std::string folder;
  ScanOptions fixed_scan;
  ScanOptions moving_scan;
  RegistrationOptions options;
  std::optional<std::string> fixed_mask;
  std::optional<std::string> moving_mask;
  std::optional<std::string> initial;  ///< a file, or "headers"
};

struct ApplyArguments {
  std::string transform;
  std::string input;
  std::string output;
  ScanOptions scan;
  std::optional<std::string> like;
  ScanOptions like_scan;
  bool inverse = false;
  bool labels = false;
  std::optional<Interpolation> interpolation;
  std::optional<double> value;
};

struct SpeckleArguments : RecordingArguments {
  std::string folder;
  bool simulates = false;
  std::int64_t every = 0;
};

struct InfoArguments {
  std::string input;
  ScanOptions scan;
  bool json = false;
  int histogram_bins = 0;
};

struct OpsArguments {
  std::string name;
  bool markdown = false;
};

struct DemoArguments {
  std::string input;
  ScanOptions scan;
  std::string folder = "voxlane-demo";
};

void add_vessels_options(CLI::App& command, VesselsArguments& arguments);
void add_register_options(CLI::App& command, RegisterArguments& arguments);
void add_apply_options(CLI::App& command, ApplyArguments& arguments);
void add_speckle_options(CLI::App& command, SpeckleArguments& arguments);

/// With --simulate, the one name that is given is the folder's.
SpeckleArguments with_names_in_place(SpeckleArguments arguments);

void run(const RunArguments& arguments, const JobOptions& options);
void measure(const MeasureArguments& arguments, const JobOptions& options);
void find_vessels(const VesselsArguments& arguments, const JobOptions& options);
void register_scans(const RegisterArguments& arguments, const JobOptions& options);
void apply(const ApplyArguments& arguments, const JobOptions& options);
void measure_speckle(const SpeckleArguments& arguments, const JobOptions& options);
void info(const InfoArguments& arguments, const JobOptions& options);
void demo(const DemoArguments& arguments, const JobOptions& options);
void list_devices();
void list_operations(const OpsArguments& arguments);

/// As Job::write, and a result is made to fit a PNG or JPEG file, with a note.
void write_result(const Image& result, const Image& input, const std::string& output,
                  const Job& job);

/// Says so if the output's format cannot hold all that sets the geometry apart from the default.
void note_lost_geometry(const Geometry& geometry, const std::string& output);

/// Writes the files, and prints what was found and where the report is.
void report_vessels(const Vessels& found, const std::filesystem::path& folder,
                    const std::string& title, const Job& job);

/// A noisy angiogram of a made-up tree, the same on every run.
Image vessel_tree();

}  // namespace voxlane::cli
