#pragma once

#include <isa-l/igzip_lib.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <vector>

#include "raster.hpp"

namespace voxlane::io {

/// The most bytes that one byte of a deflate stream can stand for.
constexpr std::int64_t deflate_max_ratio = 1032;

/// Opens a file as bytes, or refuses with the system's reason.
std::ifstream open_for_reading(const std::filesystem::path& path);

/// The whole of a file.
std::vector<unsigned char> contents_of(const std::filesystem::path& path);

/// Refuses a header that promises more than `stored` bytes could expand to.
void check_file_holds(std::int64_t promised, std::int64_t stored, std::int64_t max_ratio = 1);

enum class Compression : std::uint8_t { none, gzip_or_zlib };

/// Reads a file from `offset` on, inflating straight into the caller's memory.
class InputFile {
 public:
  InputFile(const std::filesystem::path& path, Compression compression, std::int64_t offset = 0);

  /// Fills `destination`, or refuses the file as truncated.
  void read(std::span<std::byte> destination);
  void skip(std::int64_t count);

  /// Reads the voxels, which come last, and verifies the checksum if there is one.
  Raster read_voxels(const Layout& layout);

 private:
  std::size_t inflate_some(std::span<std::byte> destination);
  void top_up();

  std::ifstream file_;
  std::int64_t stored_bytes_;
  std::unique_ptr<inflate_state> inflater_;
  std::vector<std::uint8_t> compressed_;
};

}  // namespace voxlane::io
