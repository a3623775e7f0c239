#pragma once

// Calls libtiff. itk::TIFFImageIO writes only five of the eight pixel types and no slice spacing,
// reports success after writing to a full disk, and cannot be kept from printing.

#include <tiffio.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "open_file.hpp"

namespace voxlane::io {

/// An open TIFF that keeps libtiff's messages to itself.
class TiffFile {
 public:
  /// For reading.
  explicit TiffFile(std::shared_ptr<const OpenFile> file);
  /// For writing. `mode` is as for TIFFOpen.
  TiffFile(const std::filesystem::path& path, const char* mode);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile() = default;

  TIFF* get() const { return handle_.get(); }

  /// Refuses with libtiff's reason unless the last call succeeded.
  void check(bool succeeded) const;

  /// Fills `pixels` from a strip or tile of the current page, or refuses it as damaged.
  void decode(std::uint32_t number, std::span<std::byte> pixels);

  /// Moves on a page, and says whether there was one.
  bool next_page() const;

  /// A tag of the current page. T must be the type that libtiff gives it.
  template <class T>
  T field(std::uint32_t tag, T absent = {}) const {
    TIFFGetField(get(), tag, &absent);
    return absent;
  }

 private:
  /// libtiff's place in a file that other passes read too.
  struct Cursor {
    std::shared_ptr<const OpenFile> file;
    toff_t offset = 0;
  };

  Cursor input_;
  std::string error_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
};

}  // namespace voxlane::io
