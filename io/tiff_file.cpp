#include "tiff_file.hpp"

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <new>
#include <string_view>
#include <system_error>
#include <utility>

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

/// Warnings are mostly of private tags, which every microscope writes. After one from libjpeg,
/// though, the pixels are made up.
int keep_damage(TIFF* file, void* destination, const char* function, const char* format,
                va_list arguments) {
  const bool is_damage = function != nullptr && std::string_view(function) == "JPEGLib";
  return is_damage ? keep_message(file, destination, function, format, arguments) : handled;
}

auto options_for(std::string& error) {
  std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                           TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_damage, &error);
  return options;
}

}  // namespace

TiffFile::TiffFile(const std::filesystem::path& path, const char* mode) {
  handle_.reset(TIFFOpenExt(path.string().c_str(), mode, options_for(error_).get()));
  check(handle_ != nullptr);
}

TiffFile::TiffFile(std::shared_ptr<const OpenFile> file) : input_{std::move(file)} {
  const auto read = [](thandle_t handle, void* destination, tmsize_t size) -> tmsize_t {
    Cursor& cursor = *static_cast<Cursor*>(handle);
    const std::int64_t count =
        cursor.file->try_read(static_cast<std::int64_t>(cursor.offset),
                              std::span(static_cast<std::byte*>(destination), size));
    if (count > 0) cursor.offset += count;
    return count;
  };
  const auto seek = [](thandle_t handle, toff_t offset, int from) {
    Cursor& cursor = *static_cast<Cursor*>(handle);
    if (from == SEEK_CUR) offset += cursor.offset;
    if (from == SEEK_END) offset += cursor.file->size();
    return cursor.offset = offset;
  };
  const auto size = [](thandle_t handle) -> toff_t {
    return static_cast<Cursor*>(handle)->file->size();
  };
  const auto never_write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
  const auto stay_open = [](thandle_t) { return 0; };
  // Not mapped: a file that shrinks must not end the process.
  handle_.reset(TIFFClientOpenExt("TIFF", "rm", &input_, read, never_write, seek, stay_open, size,
                                  nullptr, nullptr, options_for(error_).get()));
  check(handle_ != nullptr);
  // A file cut within the link to a page seems to end there. Only counting the pages reports it.
  error_.clear();
  TIFFNumberOfDirectories(get());
  check(error_.empty());
}

void TiffFile::check(bool succeeded) const {
  if (succeeded) return;
  if (!input_.file) refuse("{} ({})", std::generic_category().message(errno), error_);
  input_.file->check_unchanged();
  refuse("it is truncated or not a valid TIFF ({})", error_);
}

void TiffFile::decode(std::uint32_t number, std::span<std::byte> pixels) {
  error_.clear();
  const auto read = TIFFIsTiled(get()) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  check(read(get(), number, pixels.data(), std::ssize(pixels)) == std::ssize(pixels) &&
        error_.empty());
}

bool TiffFile::next_page() const {
  if (TIFFLastDirectory(get()) != 0) return false;
  check(TIFFReadDirectory(get()) != 0);
  return true;
}

}  // namespace voxlane::io
