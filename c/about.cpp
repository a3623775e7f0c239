// The version, the devices and the operations.

#include <string>

#include "arguments.hpp"
#include "voxlane/context.hpp"
#include "voxlane/steps.hpp"

namespace voxlane::c {
namespace {

std::string list_of_operations() {
  std::string text;
  for (const OperationInfo& operation : operations()) {
    text += fmt::format("{}\t{}\n", operation.name, operation.summary);
  }
  return text;
}

std::string help_of(const OperationInfo& operation) {
  std::string text = fmt::format("{}: {}\n", operation.name, operation.summary);
  if (!operation.details.empty()) text += operation.details + '\n';
  for (const auto& [name, values, unit, default_value, help] : operation.parameters) {
    text += fmt::format("  {}={}{}{}: {}\n", name, values == "file" ? "handle" : values,
                        unit.empty() ? "" : ", in " + unit,
                        default_value.empty() ? "" : " (default " + default_value + ")", help);
  }
  return text;
}

}  // namespace

extern "C" {

int voxlane_version(int* major, int* minor, int* patch, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    give_if_wanted(major, VOXLANE_MAJOR);
    give_if_wanted(minor, VOXLANE_MINOR);
    give_if_wanted(patch, VOXLANE_PATCH);
  });
}

int voxlane_devices(char* text, int text_size, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    std::string lines;
    for (const DeviceInfo& device : devices()) {
      lines += fmt::format("{}\t{}\t{}\n", device.name,
                           device.available ? "available" : "unavailable", device.description);
    }
    write_text("text", lines, text, text_size);
  });
}

int voxlane_operations(const char* name, char* text, int text_size, char* error, int error_size) {
  return status_of(error, error_size, [&] {
    const bool all = text_of("name", name).empty();
    write_text("text", all ? list_of_operations() : help_of(find_operation(name)), text, text_size);
  });
}

}  // extern "C"

}  // namespace voxlane::c
