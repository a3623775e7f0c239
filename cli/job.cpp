#include "job.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <random>

#include "signals.hpp"
#include "voxlane/error.hpp"
#include "voxlane/io.hpp"

namespace voxlane::cli {

namespace fs = std::filesystem;

namespace {

/// Writes `text` under a temporary name beside `target`, and gives that name.
fs::path write_beside(const fs::path& target, const std::string& text) {
  fs::path temporary = fmt::format("{}.{:08x}.tmp", target.string(), std::random_device{}());
  std::ofstream file(temporary);
  file << text;
  file.close();
  if (file && (!fs::exists(target) || fs::is_regular_file(target))) return temporary;
  const std::string cause = file ? "it is not a file" : std::generic_category().message(errno);
  std::error_code never_made;
  fs::remove(temporary, never_made);
  throw Error(fmt::format("cannot write {}: {}", target.string(), cause));
}

}  // namespace

void check_can_write(const fs::path& path) {
  const HeldSignals held;
  fs::remove(write_beside(path, ""));
}

void write_text(const fs::path& path, const std::string& text) {
  const HeldSignals held;
  fs::rename(write_beside(path, text), path);
}

void protect_from_stats(const fs::path& file, const JobOptions& options) {
  if (options.stats_path.empty() || file.empty()) return;
  const auto real = [](const fs::path& path) { return fs::weakly_canonical(fs::absolute(path)); };
  if (real(file) == real(options.stats_path)) {
    throw Error(fmt::format("--stats would replace {}", file.string()));
  }
}

Job::Job(const JobOptions& options) : context_(watched(options)), stats_path_(options.stats_path) {
  try {
    if (!stats_path_.empty()) check_can_write(stats_path_);
  } catch (const Error& error) {
    throw Error(fmt::format("--stats: {}", error.what()));
  }
}

ContextOptions Job::watched(const JobOptions& options) {
  ContextOptions context = options.context;
  context.progress = [this](double done) {
    const bool goes_on = !HeldSignals::has_arrived();
    if (!goes_on) bar_.clear();
    if (goes_on && shows_evaluations_) bar_.show(done);
    return goes_on;
  };
  if (std::FILE* stream = options.plans) {
    context.explain = [stream](const std::string& plan) {
      std::fputs(plan.c_str(), stream);
      std::fflush(stream);
    };
  }
  return context;
}

void Job::write(const Image& image, const fs::path& path) const {
  const HeldSignals held;
  voxlane::write(image, path, context_);
}

void Job::finish(const Statistics& more) const {
  if (stats_path_.empty()) return;
  const Statistics totals = context_.statistics();
  const nlohmann::ordered_json report{
      {"version", 1},
      {"device", context_.device().name},
      {"device_description", context_.device().description},
      {"threads", context_.threads()},
      {"compute_seconds", totals.compute_seconds + more.compute_seconds},
      {"compile_seconds", totals.compile_seconds + more.compile_seconds},
      {"uploaded_bytes", totals.uploaded_bytes + more.uploaded_bytes},
      {"downloaded_bytes", totals.downloaded_bytes + more.downloaded_bytes},
      {"kernel_launches", totals.kernel_launches + more.kernel_launches},
      {"tiles", totals.tiles + more.tiles},
      {"peak_bytes", totals.peak_bytes + more.peak_bytes},
  };
  write_text(stats_path_, report.dump(2) + '\n');
}

}  // namespace voxlane::cli
