#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

namespace voxlane::cli {

/// An option whose value stays unset unless it is given.
template <class T>
CLI::Option* add_optional(CLI::App& command, const std::string& name, std::optional<T>& value,
                          const std::string& help) {
  return command.add_option_function<T>(
                    name, [&](const T& given) { value = given; }, help)
      ->type_name(std::is_same_v<T, double> ? "MM" : "FILE");
}

}  // namespace voxlane::cli
