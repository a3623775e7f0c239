#pragma once

#include <tbb/global_control.h>

#include <cstdio>
#include <filesystem>
#include <string>

#include "progress_bar.hpp"
#include "voxlane/image.hpp"

namespace voxlane::cli {

/// The options of every computing command.
struct JobOptions {
  ContextOptions context;
  std::string stats_path;
  /// Where each plan is printed, if anywhere.
  std::FILE* plans = nullptr;
};

/// Throws Error now if write_text would later.
void check_can_write(const std::filesystem::path& path);

/// The file appears whole or not at all.
void write_text(const std::filesystem::path& path, const std::string& text);

/// Throws Error if the statistics would replace `file`, which the command reads or writes.
void protect_from_stats(const std::filesystem::path& file, const JobOptions& options);

/// The context of one command, with its progress bar and its statistics file.
class Job {
 public:
  /// Throws Error, before any work is done, if the device or the statistics file cannot be used.
  explicit Job(const JobOptions& options);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() { bar_.clear(); }

  const Context& context() const { return context_; }

  /// As voxlane::write, and a signal leaves no temporary file either.
  void write(const Image& image, const std::filesystem::path& path) const;

  /// For work that is no evaluation.
  void show_progress(double done) const { bar_.show(done); }

  /// For work of many short evaluations: the bar follows show_progress alone from now on.
  void hide_evaluations() { shows_evaluations_ = false; }

  /// Writes the statistics, if they were asked for. `more` is of work outside the context.
  void finish(const Statistics& more = {}) const;

 private:
  ContextOptions watched(const JobOptions& options);

  mutable ProgressBar bar_;
  bool shows_evaluations_ = true;
  Context context_;
  std::filesystem::path stats_path_;
  /// Reading a DICOM series takes no context, and must keep to --threads too.
  tbb::global_control thread_limit_{tbb::global_control::max_allowed_parallelism,
                                    static_cast<std::size_t>(context_.threads())};
};

}  // namespace voxlane::cli
