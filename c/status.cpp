#include "status.hpp"

#include <algorithm>
#include <new>

#include "voxlane/error.hpp"

namespace voxlane::c {

void write_cut(std::string_view text, char* buffer, int size) noexcept {
  if (!buffer || size < 1) return;
  std::size_t length = std::min(text.size(), static_cast<std::size_t>(size) - 1);
  const auto continues_character = [](unsigned char byte) { return (byte & 0xC0) == 0x80; };
  while (length > 0 && length < text.size() && continues_character(text[length])) --length;
  *std::copy_n(text.data(), length, buffer) = '\0';
}

int status_of_exception(char* error, int error_size) noexcept {
  const auto report = [&](int status, std::string_view text) {
    write_cut(text, error, error_size);
    return status;
  };
  try {
    throw;
  } catch (const Failure& failure) {
    return report(failure.status(), failure.what());
  } catch (const Cancelled& cancelled) {
    return report(VOXLANE_CANCELLED, cancelled.what());
  } catch (const OutOfMemory& lack) {
    return report(VOXLANE_OUT_OF_MEMORY, lack.what());
  } catch (const Error& refusal) {
    return report(VOXLANE_REFUSED, refusal.what());
  } catch (const std::bad_alloc&) {
    return report(VOXLANE_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& fault) {
    return report(VOXLANE_INTERNAL_ERROR, fault.what());
  } catch (...) {
    return report(VOXLANE_INTERNAL_ERROR, "an unknown exception");
  }
}

}  // namespace voxlane::c
