#pragma once

// What several commands take.

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

#include "job.hpp"
#include "scan_options.hpp"

namespace voxlane::cli {

/// An option whose value stays unset unless it is given.
template <class T>
CLI::Option* add_optional(CLI::App& command, const std::string& name, std::optional<T>& value,
                          const std::string& help) {
  return command.add_option_function<T>(
                    name, [&](const T& given) { value = given; }, help)
      ->type_name(std::is_same_v<T, double> ? "MM" : "FILE");
}

/// `names` are in the order of the enumeration.
template <class Enum>
void add_choice(CLI::App& command, const std::string& name, Enum& value,
                const std::vector<std::string>& names, const std::string& help) {
  command
      .add_option_function<std::string>(
          name,
          [&value, names](const std::string& given) {
            value = static_cast<Enum>(std::ranges::find(names, given) - names.begin());
          },
          help)
      ->check(CLI::IsMember(names).description(""))
      ->type_name("NAME");
}

template <class Arguments>
CLI::Option* add_input(CLI::App& command, Arguments& arguments) {
  add_scan_options(command, arguments.scan);
  return command
      .add_option("IN", arguments.input,
                  "An image file, or a folder with DICOM series or numbered slices")
      ->type_name("");
}

void add_steps(CLI::App& command, std::vector<std::string>& steps);
CLI::Option* add_results_folder(CLI::App& command, std::string& folder);
void add_job_options(CLI::App& command, JobOptions& options);

}  // namespace voxlane::cli
