#pragma once

#include <isa-l/igzip_lib.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "open_file.hpp"
#include "volume.hpp"

namespace voxlane::io {

/// The most bytes that one byte of a deflate stream can stand for.
constexpr std::int64_t deflate_max_ratio = 1032;

/// Opens a file as bytes, or refuses with the system's reason.
std::ifstream open_for_reading(const std::filesystem::path& path);

/// The data file that a detached header names. Refuses one that is not there.
std::filesystem::path data_file_of(const std::filesystem::path& header, const std::string& name);

/// Refuses a header that promises more than `stored` bytes could expand to.
void check_file_holds(std::int64_t promised, std::int64_t stored, std::int64_t max_ratio = 1);

enum class Compression : std::uint8_t { none, gzip_or_zlib };

/// Reads a file from `offset` on, inflating straight into the caller's memory.
class InputFile {
 public:
  InputFile(std::shared_ptr<const OpenFile> file, Compression compression, std::int64_t offset = 0);

  /// Fills `destination`, or refuses the file as truncated.
  void read(std::span<std::byte> destination);
  /// Only an uncompressed file can skip backwards.
  void skip(std::int64_t count);
  /// Verifies the checksum, if there is one, of what has been read.
  void finish();

 private:
  std::size_t inflate_some(std::span<std::byte> destination);
  void top_up();

  std::shared_ptr<const OpenFile> file_;
  std::int64_t offset_;
  std::unique_ptr<inflate_state> inflater_;
  std::vector<std::uint8_t> compressed_;
};

/// Where a file keeps its voxels, end to end.
struct Storage {
  std::filesystem::path path;
  Compression compression = Compression::none;
  /// Bytes that are passed over before inflating, and after.
  std::int64_t offset = 0;
  std::int64_t skip = 0;
};

/// Refuses a file that is too short for the layout.
Volume volume_in(const Storage& storage, const Layout& layout);

}  // namespace voxlane::io
