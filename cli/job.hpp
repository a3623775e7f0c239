#pragma once

#include <tbb/global_control.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "voxlane/context.hpp"

namespace voxlane::cli {

/// The options of every computing command.
struct JobOptions {
  ContextOptions context;
  std::string stats_path;
};

/// The context of one command, and its statistics file.
class Job {
 public:
  /// Throws Error, before any work is done, if the device or the statistics file cannot be used.
  /// `files` are those that the command reads and writes, which the statistics must not replace.
  Job(const JobOptions& options, const std::vector<std::filesystem::path>& files);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  const Context& context() const { return context_; }

  /// Writes the statistics, if they were asked for.
  void finish();

 private:
  Context context_;
  /// Reading a DICOM series takes no context, and must keep to --threads too.
  tbb::global_control thread_limit_{tbb::global_control::max_allowed_parallelism,
                                    static_cast<std::size_t>(context_.threads())};
  std::filesystem::path stats_path_;
  std::filesystem::path temporary_;
  std::ofstream stats_;
};

}  // namespace voxlane::cli
