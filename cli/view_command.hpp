#pragma once

// `voxlane view`. The server and the page are in view/.

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

#include "job.hpp"
#include "recording.hpp"

namespace voxlane::cli {

struct ViewArguments : RecordingArguments {
  int port = 0;
  std::optional<std::string> labels;
  std::string preset = "auto";
  std::optional<std::string> transfer;
  bool is_speckle = false;
};

void add_view_options(CLI::App& command, ViewArguments& arguments);

/// Serves until a signal ends the process.
void view(const ViewArguments& arguments, const JobOptions& options);

}  // namespace voxlane::cli
