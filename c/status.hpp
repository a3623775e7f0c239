#pragma once

// Turns exceptions into a status and its text.

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>
#include <type_traits>

extern "C" {
#include "voxlane/voxlane.h"
}

namespace voxlane::c {

/// Not an Error, so that code which adds to an Error's message lets it pass with its status.
class Failure : public std::runtime_error {
 public:
  Failure(int status, const std::string& message) : std::runtime_error(message), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

template <class... Arguments>
[[noreturn]] void fail_with(int status, fmt::format_string<Arguments...> format,
                            Arguments&&... arguments) {
  throw Failure(status, fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// As many whole characters as fit, and a 0. It does nothing without a buffer.
void write_cut(std::string_view text, char* buffer, int size) noexcept;

/// Only within a `catch`.
int status_of_exception(char* error, int error_size) noexcept;

/// The body of every call. One that returns a bool says by false that it timed out, which is too
/// common for an exception.
template <class Body>
int status_of(char* error, int error_size, const Body& body) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
    } else if (!body()) {
      write_cut("timed out", error, error_size);
      return VOXLANE_TIMED_OUT;
    }
    write_cut("", error, error_size);
    return VOXLANE_OK;
  } catch (...) {
    return status_of_exception(error, error_size);
  }
}

}  // namespace voxlane::c
