#include "settings.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "voxlane/context.hpp"

namespace voxlane {
namespace {

std::mutex mutex;
ItkOptions configured;
ItkStatistics totals;

std::string_view environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value ? value : "";
}

}  // namespace

void configure_itk(const ItkOptions& options) {
  // Refuses a device that is not there.
  if (!options.device.empty() || options.memory < 0) {
    [[maybe_unused]] const Context context({.device = options.device, .memory = options.memory});
  }
  const std::scoped_lock lock(mutex);
  configured = options;
}

ItkStatistics itk_statistics() {
  const std::scoped_lock lock(mutex);
  return totals;
}

ItkOptions detail::itk_options() {
  const std::scoped_lock lock(mutex);
  ItkOptions options = configured;
  if (options.device.empty()) options.device = environment("VOXLANE_DEVICE");
  if (options.device == "auto") options.device.clear();
  return options;
}

bool detail::is_on(const char* variable) {
  const std::string_view value = environment(variable);
  return !value.empty() && value != "0";
}

void detail::log(std::string_view subject, std::string_view news) {
  if (is_on("VOXLANE_LOG"))
    std::fputs(fmt::format("voxlane: {} {}\n", subject, news).c_str(), stderr);
}

void detail::count(const ItkStatistics& more) {
  const std::scoped_lock lock(mutex);
  totals.runs += more.runs;
  totals.handovers += more.handovers;
  totals.fallbacks += more.fallbacks;
  totals.uploaded_bytes += more.uploaded_bytes;
  totals.downloaded_bytes += more.downloaded_bytes;
}

}  // namespace voxlane
