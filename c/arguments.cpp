#include "arguments.hpp"

#include <algorithm>
#include <array>

namespace voxlane::c {
namespace {

/// From VOXLANE_UINT8 on. The codes are fixed, whatever becomes of the enumeration.
constexpr std::array coded_types{PixelType::uint8,   PixelType::int8,   PixelType::uint16,
                                 PixelType::int16,   PixelType::uint32, PixelType::int32,
                                 PixelType::float32, PixelType::float64};

}  // namespace

void check_not_null(std::string_view name, const void* pointer) {
  if (!pointer) fail_with(VOXLANE_NULL_POINTER, "{} is a null pointer", name);
}

std::string_view text_of(std::string_view name, const char* text) {
  check_not_null(name, text);
  return text;
}

void write_text(std::string_view name, std::string_view text, char* buffer, int size) {
  write_cut(text, buffer, size);
  check_array(name, buffer, size, static_cast<double>(text.size() + 1), 1);
}

int& new_handle(std::string_view name, int* handle) {
  check_not_null(name, handle);
  return *handle = VOXLANE_NO_HANDLE;
}

PixelType type_of_code(int code) {
  if (code < VOXLANE_UINT8 || code > VOXLANE_FLOAT64) {
    fail_with(VOXLANE_REFUSED, "a type is from {} (uint8) to {} (float64), not {}", VOXLANE_UINT8,
              VOXLANE_FLOAT64, code);
  }
  return coded_types[code - VOXLANE_UINT8];
}

int code_of(PixelType type) {
  return VOXLANE_UINT8 +
         static_cast<int>(std::ranges::find(coded_types, type) - coded_types.begin());
}

void check_array(std::string_view name, const void* first, int length, double needed,
                 std::int64_t alignment) {
  if (length < 0) fail_with(VOXLANE_REFUSED, "the length of {} is negative: {}", name, length);
  // First, since an empty array may come as a null pointer.
  if (length < needed) {
    fail_with(VOXLANE_SHORT_BUFFER, "{} needs {:.0f} elements, and has {}", name, needed, length);
  }
  if (needed == 0) return;
  check_not_null(name, first);
  if (reinterpret_cast<std::uintptr_t>(first) % alignment != 0) {
    fail_with(VOXLANE_REFUSED, "{} is not aligned to {} bytes", name, alignment);
  }
}

std::int64_t Array::checked_stride(const Index& size, int components) const {
  if (std::ranges::min(size) < 1 || components < 1) {
    fail_with(VOXLANE_REFUSED, "{} cannot be {}x{}x{} with {} components; each is at least 1", name,
              size[0], size[1], size[2], components);
  }
  const std::int64_t row = size[0] * components;
  if (stride != 0 && stride < row) {
    fail_with(VOXLANE_REFUSED, "a row of {} has {} elements, so its stride cannot be {}", name, row,
              stride);
  }
  const std::int64_t step = stride == 0 ? row : stride;
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  check_array(name, first, length, real(size[1] * size[2] - 1) * real(step) + real(row),
              size_of(type));
  return step;
}

std::int64_t Array::checked_stride(const Index& size, PixelType expected) const {
  if (type != expected) {
    fail_with(VOXLANE_REFUSED, "{} must be {}, not {}", name, name_of(expected), name_of(type));
  }
  const std::int64_t step = checked_stride(size);
  if (stride == 0 && length != size[0] * size[1]) {
    fail_with(VOXLANE_REFUSED,
              "{} has {} elements, which is not {}x{}; if it is padded, give its stride", name,
              length, size[0], size[1]);
  }
  return step;
}

}  // namespace voxlane::c
