#include "options.hpp"

#include <fmt/format.h>

#include <cmath>
#include <regex>

namespace voxlane::cli {
namespace {

/// "512M" or "1.5GiB" in bytes. The units are powers of 1024.
std::int64_t parse_bytes(const std::string& text) {
  const std::regex form(R"((\d{1,15}(?:\.\d{1,15})?) ?(?:([KMGT])i?)?B?)", std::regex::icase);
  std::smatch parts;
  double bytes = 0;
  if (std::regex_match(text, parts, form)) {
    const auto power =
        parts[2].matched
            ? 1 + std::string_view("KMGT").find(static_cast<char>(std::toupper(*parts[2].first)))
            : 0;
    bytes = std::stod(parts[1]) * std::pow(1024, power);
  }
  if (bytes < 1 || bytes > 0x1p62) {
    throw CLI::ValidationError("--memory",
                               fmt::format("'{}' is not a size such as 512M or 1.5G", text));
  }
  return static_cast<std::int64_t>(bytes);
}

}  // namespace

void add_job_options(CLI::App& command, JobOptions& options) {
  command
      .add_option("--device", options.context.device,
                  "auto, cpu, cuda[:N] or opencl[:N] (default: VOXLANE_DEVICE, or auto)")
      ->type_name("NAME");
  command
      .add_option_function<std::string>(
          "--memory", [&](const std::string& text) { options.context.memory = parse_bytes(text); },
          "The most memory to use on the device, as 512M or 2G (default: what is free); larger "
          "work runs in tiles")
      ->type_name("SIZE");
  command.add_option("--threads", options.context.threads, "CPU threads (default: one a core)")
      ->check(CLI::Range(1, 1 << 16).description(""))
      ->type_name("N");
  command.add_option("--stats", options.stats_path, "Write times and byte counts as JSON")
      ->type_name("FILE");
  command.add_flag_callback(
      "--explain", [&] { options.plans = stdout; },
      "Print the plan before it runs: kernels, tiles, transfers, memory");
}

void add_steps(CLI::App& command, std::vector<std::string>& steps) {
  command
      .add_option(
          "STEPS", steps,
          "Operations, each followed by its key=value settings; @FILE reads them from a file")
      ->type_name("");
}

CLI::Option* add_results_folder(CLI::App& command, std::string& folder) {
  return command.add_option("OUTDIR", folder, "The folder for the results; it is made if need be")
      ->type_name("");
}

}  // namespace voxlane::cli
