#pragma once

#include <fmt/core.h>

#include <utility>

#include "voxlane/error.hpp"

namespace voxlane::io {

/// Throws the cause alone: `read` and `write` put the file's name in front.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) {
  throw Error(fmt::format(cause, std::forward<Args>(args)...));
}

}  // namespace voxlane::io
