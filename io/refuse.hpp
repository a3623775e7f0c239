#pragma once

#include <fmt/core.h>

#include <algorithm>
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

/// Runs `work`, and turns whatever goes wrong into one line that names the file.
template <class Work>
auto naming_the_file(std::string_view verb, const std::filesystem::path& path, const Work& work) {
  const auto line = [&](std::string_view cause) {
    std::string text = fmt::format("cannot {} {}: {}", verb, path.string(), cause);
    std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
    return text;
  };
  try {
    return work();
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    throw Error(line(error.what()));
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(line(error.code().message()));
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(line("its voxels do not fit in memory"));
  }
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
