#pragma once

// What `voxlane speckle` and `voxlane view --speckle` both take.

#include <optional>
#include <string>
#include <vector>

#include "frames.hpp"
#include "named_region.hpp"
#include "scan_options.hpp"

namespace CLI {
class App;
}

namespace voxlane::cli {

struct RecordingArguments {
  std::string input;  ///< "-" for standard input, and empty for the simulated camera
  ScanOptions scan;
  std::optional<FrameSize> size;
  std::optional<PixelType> type;
  SpeckleContrastOptions contrast;
  std::optional<std::string> dark;
  std::optional<double> exposure;
  std::vector<std::string> regions;
};

/// All but the input.
void add_recording_options(CLI::App& command, RecordingArguments& arguments);

Frames frames_of(const RecordingArguments& arguments, std::int64_t simulated_count,
                 const JobOptions& options);

/// Those that were given, or else the simulated camera's patches.
std::vector<NamedRegion> regions_of(const RecordingArguments& arguments, const Index& frame);

/// With a backlog of one.
SpeckleStreamOptions stream_options_of(const RecordingArguments& arguments,
                                       const JobOptions& options);

}  // namespace voxlane::cli
