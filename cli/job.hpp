#pragma once

#include <tbb/global_control.h>

#include <filesystem>
#include <string>

#include "voxlane/context.hpp"

namespace voxlane::cli {

/// The options of every computing command.
struct JobOptions {
  ContextOptions context;
  std::string stats_path;
};

/// Throws Error if the statistics would replace `file`, which the command reads or writes.
void protect_from_stats(const std::filesystem::path& file, const JobOptions& options);

/// The context of one command, and its statistics file.
class Job {
 public:
  /// Throws Error, before any work is done, if the device or the statistics file cannot be used.
  explicit Job(const JobOptions& options);

  const Context& context() const { return context_; }

  /// Writes the statistics, if they were asked for.
  void finish() const;

 private:
  Context context_;
  std::filesystem::path stats_path_;
  /// Reading a DICOM series takes no context, and must keep to --threads too.
  tbb::global_control thread_limit_{tbb::global_control::max_allowed_parallelism,
                                    static_cast<std::size_t>(context_.threads())};
};

}  // namespace voxlane::cli
