#pragma once

#include <fmt/format.h>

#include <source_location>
#include <utility>

#include "voxlane/error.hpp"

namespace voxlane {

/// Reports something the caller can put right.
template <class Kind = Error, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Kind(fmt::format(format, std::forward<Args>(args)...));
}

/// Guards what only a fault in voxlane can break. It stays on in release builds.
inline void ensure(bool holds, const char* what,
                   std::source_location where = std::source_location::current()) {
  if (!holds) fail<InternalError>("internal error in {}: {}", where.function_name(), what);
}

}  // namespace voxlane
