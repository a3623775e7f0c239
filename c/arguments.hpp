#pragma once

// Checks of the caller's pointers, lengths and type codes. None allocates unless it fails.

#include <cstdint>
#include <span>
#include <string_view>

#include "status.hpp"
#include "voxlane/geometry.hpp"
#include "voxlane/pixel_type.hpp"

namespace voxlane::c {

void check_not_null(std::string_view name, const void* pointer);

std::string_view text_of(std::string_view name, const char* text);

/// All of `text`, or a failure that names the size needed.
void write_text(std::string_view name, std::string_view text, char* buffer, int size);

/// Where a call puts a new handle. It holds VOXLANE_NO_HANDLE until then, since 0 would pass for
/// the default context.
int& new_handle(std::string_view name, int* handle);

template <class T, class Value>
void give_if_wanted(T* result, Value value) {
  if (result) *result = static_cast<T>(value);
}

PixelType type_of_code(int code);
int code_of(PixelType type);

/// `needed` is a double so that no product of sizes can overflow.
void check_array(std::string_view name, const void* first, int length, double needed,
                 std::int64_t alignment);

/// The first `needed` elements.
template <class T>
std::span<T> elements_of(std::string_view name, T* first, int length, int needed) {
  check_array(name, first, length, needed, alignof(T));
  return {first, static_cast<std::size_t>(needed)};
}

/// The same, or none if the caller gives a length of 0.
template <class T>
std::span<T> wanted_elements(std::string_view name, T* first, int length, int needed) {
  return elements_of(name, first, length, length == 0 ? 0 : needed);
}

/// An array of voxels, as the caller describes it.
struct Array {
  std::string_view name;
  const void* first;
  int length;
  PixelType type;
  int stride;

  /// Checks that it holds an image of this size, and gives the true stride.
  std::int64_t checked_stride(const Index& size, int components = 1) const;

  /// The same for a frame, whose size and type were settled by an earlier call.
  std::int64_t checked_stride(const Index& size, PixelType expected) const;
};

}  // namespace voxlane::c
