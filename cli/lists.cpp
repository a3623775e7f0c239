// `voxlane devices` and `voxlane ops`.

#include <fmt/format.h>

#include <regex>

#include "commands.hpp"
#include "voxlane/steps.hpp"

namespace voxlane::cli {
namespace {

/// Breaks a paragraph at spaces, for a terminal.
std::string wrapped(const std::string& text) {
  return std::regex_replace(text, std::regex("(.{1,80})( +|$)"), "$1\n");
}

void print_text(const OperationInfo& operation) {
  fmt::print("{}: {}\n", operation.name, operation.summary);
  if (!operation.details.empty()) fmt::print("\n{}", wrapped(operation.details));
  for (const auto& [name, values, unit, default_value, help] : operation.parameters) {
    fmt::print("\n  {}={}{}{}\n      {}\n", name, values, unit.empty() ? "" : ", in " + unit,
               default_value.empty() ? "" : " (default " + default_value + ")", help);
  }
}

void print_markdown(const OperationInfo& operation) {
  fmt::print("\n### {}\n\n{}.{}\n\n", operation.name, operation.summary,
             operation.details.empty() ? "" : ' ' + operation.details);
  fmt::print("| Key | Values | Unit | Default | Meaning |\n|---|---|---|---|---|\n");
  for (const auto& [name, values, unit, default_value, help] : operation.parameters) {
    fmt::print("| `{}` | {} | {} | {} | {} |\n", name,
               std::regex_replace(values, std::regex("\\|"), ", "), unit, default_value, help);
  }
}

}  // namespace

void list_devices() {
  bool first = true;
  for (const DeviceInfo& device : devices()) {
    if (device.available) {
      fmt::print("{:9} {}, {:.1f} GiB{}\n", device.name, device.description,
                 static_cast<double>(device.memory_bytes) / 0x1p30, first ? "  (auto)" : "");
    } else {
      fmt::print("{:9} unavailable: {}\n", device.name, device.description);
    }
    first = false;
  }
}

void list_operations(const OpsArguments& arguments) {
  const bool all = arguments.name.empty();
  for (const OperationInfo& operation :
       all ? operations() : std::vector{find_operation(arguments.name)}) {
    if (arguments.markdown) {
      print_markdown(operation);
    } else if (all) {
      fmt::print("{:32} {}\n", operation.name, operation.summary);
    } else {
      print_text(operation);
    }
  }
  if (all && !arguments.markdown) fmt::print("\n`voxlane ops NAME` shows an operation's keys.\n");
}

}  // namespace voxlane::cli
