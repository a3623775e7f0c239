#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "voxlane/error.hpp"

namespace voxlane::io {

/// Throws the cause alone: `read` and `write` put the file's name in front.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) {
  throw Error(fmt::format(cause, std::forward<Args>(args)...));
}

/// Refuses with the system's reason for the call that has just failed.
[[noreturn]] inline void refuse_with_errno() {
  throw Error(std::generic_category().message(errno));
}

/// Says which file of a folder a refusal is about.
template <class Work>
auto naming_the_slice(const std::filesystem::path& file, const std::filesystem::path& source,
                      const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (file == source) throw;
    refuse("{}: {}", file.filename().string(), error.what());
  }
}

}  // namespace voxlane::io
