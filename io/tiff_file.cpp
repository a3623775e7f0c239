#include "tiff_file.hpp"

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <system_error>

#include "refuse.hpp"

namespace voxlane::io {
namespace {

constexpr int handled = 1;

int keep_message(TIFF* /*file*/, void* destination, const char* /*function*/, const char* format,
                 va_list arguments) {
  std::array<char, 256> message{};
  std::vsnprintf(message.data(), message.size(), format, arguments);
  *static_cast<std::string*>(destination) = message.data();
  return handled;
}

/// Warnings are mostly of private tags, which every microscope writes.
int drop_message(TIFF* /*file*/, void* /*destination*/, const char* /*function*/,
                 const char* /*format*/, va_list /*arguments*/) {
  return handled;
}

}  // namespace

TiffFile::TiffFile(const std::filesystem::path& path, const char* mode) : reading_(*mode == 'r') {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), drop_message, nullptr);
  handle_.reset(TIFFOpenExt(path.string().c_str(), mode, options.get()));
  check(handle_ != nullptr);
  if (!reading_) return;
  // A file cut within the link to a page seems to end there. Only counting the pages reports it.
  error_.clear();
  TIFFNumberOfDirectories(get());
  check(error_.empty());
}

void TiffFile::check(bool succeeded) const {
  if (succeeded) return;
  if (reading_) refuse("it is truncated or not a valid TIFF ({})", error_);
  refuse("{} ({})", std::generic_category().message(errno), error_);
}

bool TiffFile::next_page() const {
  if (TIFFLastDirectory(get()) != 0) return false;
  check(TIFFReadDirectory(get()) != 0);
  return true;
}

}  // namespace voxlane::io
