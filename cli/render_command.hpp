#pragma once

// `voxlane render`.

#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "voxlane/render.hpp"

namespace voxlane::cli {

struct RenderArguments : RunArguments {
  RenderOptions options;
  std::optional<std::string> preset;
  std::optional<std::string> transfer;
  std::optional<std::string> labels;
  std::optional<int> turntable;
};

/// Those that say how the picture looks.
void add_render_options(CLI::App& command, RenderArguments& arguments);

/// Throws a usage error for an option that the mode would ignore.
const RenderArguments& fitting_their_mode(const RenderArguments& arguments);

void render_pictures(const RenderArguments& arguments, const JobOptions& options);

}  // namespace voxlane::cli
