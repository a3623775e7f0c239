#pragma once

#include <clocale>
#include <mutex>
#include <new>

namespace voxlane::io {

/// Hold one while calling ITK's parsers. They keep state in globals, and read numbers with the C
/// library, which in a host's locale may stop at a decimal point.
class ItkLock {
 public:
  ItkLock() : hosts_(uselocale(plain_locale())) {}
  ItkLock(const ItkLock&) = delete;
  ItkLock& operator=(const ItkLock&) = delete;
  ~ItkLock() { uselocale(hosts_); }

 private:
  static locale_t plain_locale() {
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    if (!plain) throw std::bad_alloc();
    return plain;
  }

  static inline std::mutex mutex;
  std::lock_guard<std::mutex> lock_{mutex};
  locale_t hosts_;
};

}  // namespace voxlane::io
