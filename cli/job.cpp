#include "job.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <random>

#include "voxlane/error.hpp"

namespace voxlane::cli {

namespace fs = std::filesystem;

Job::Job(const JobOptions& options, const std::vector<fs::path>& files)
    : context_(options.context), stats_path_(options.stats_path) {
  if (stats_path_.empty()) return;
  for (const fs::path& file : files) {
    if (fs::weakly_canonical(fs::absolute(file)) ==
        fs::weakly_canonical(fs::absolute(stats_path_))) {
      throw Error(fmt::format("--stats would replace {}", file.string()));
    }
  }
  if (fs::exists(stats_path_) && !fs::is_regular_file(stats_path_)) {
    throw Error(fmt::format("--stats: {} is not a regular file", stats_path_.string()));
  }
  temporary_ = fmt::format("{}.{:08x}.tmp", stats_path_.string(), std::random_device{}());
  stats_.open(temporary_);
  if (!stats_) throw Error(fmt::format("--stats: cannot write {}", stats_path_.string()));
}

Job::~Job() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void Job::finish() {
  if (stats_path_.empty()) return;
  const Statistics totals = context_.statistics();
  const nlohmann::ordered_json report{
      {"version", 1},
      {"device", context_.device().name},
      {"device_description", context_.device().description},
      {"threads", context_.threads()},
      {"compute_seconds", totals.compute_seconds},
      {"compile_seconds", totals.compile_seconds},
      {"uploaded_bytes", totals.uploaded_bytes},
      {"downloaded_bytes", totals.downloaded_bytes},
      {"kernel_launches", totals.kernel_launches},
      {"tiles", totals.tiles},
      {"peak_bytes", totals.peak_bytes},
  };
  stats_ << report.dump(2) << '\n';
  stats_.close();
  if (!stats_) throw Error(fmt::format("--stats: cannot write {}", stats_path_.string()));
  fs::rename(temporary_, stats_path_);
}

}  // namespace voxlane::cli
