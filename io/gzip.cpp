// Deflate blocks that end on a byte and refer to nothing before them can be joined into one
// stream (RFC 1951). So pieces of a fixed size are compressed apart, and written in order.

#include "gzip.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <tbb/info.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "voxlane/error.hpp"

namespace voxlane::io {
namespace {

constexpr std::size_t piece_bytes = 1 << 19;

/// RFC 1952: deflate, no name, no time stamp, unknown system.
constexpr std::array<std::uint8_t, 10> member_header{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff};
constexpr std::array<std::uint8_t, 2> empty_final_block{3, 0};

/// Compresses one piece at a time, reusing its memory.
class Deflater {
 public:
  void compress(std::span<const std::byte> piece) {
    isal_deflate_stateless_init(&stream_);
    stream_.level = 1;
    stream_.level_buf = workspace_.data();
    stream_.level_buf_size = workspace_.size();
    stream_.flush = FULL_FLUSH;
    stream_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(piece.data()));
    stream_.avail_in = piece.size();
    stream_.next_out = output_.data();
    stream_.avail_out = output_.size();
    if (isal_deflate_stateless(&stream_) != COMP_OK) throw InternalError("deflate failed");
  }

  std::span<const std::byte> compressed() const {
    return std::as_bytes(std::span(output_).first(stream_.total_out));
  }

 private:
  isal_zstream stream_;
  std::array<std::uint8_t, ISAL_DEF_LVL1_DEFAULT> workspace_;
  // Noise is stored as it is, at five bytes more for every 64 KiB.
  std::array<std::uint8_t, piece_bytes + 1024> output_;
};

void write_little_endian(OutputFile& file, std::uint32_t value) {
  std::array<std::byte, 4> bytes{};
  for (int i = 0; i < 4; ++i) bytes[i] = static_cast<std::byte>(value >> 8 * i);
  file.write(bytes);
}

}  // namespace

void write_gzip(OutputFile& file, std::initializer_list<std::span<const std::byte>> parts,
                int threads) {
  std::vector<std::span<const std::byte>> pieces;
  for (const auto part : parts)
    for (std::size_t start = 0; start < part.size(); start += piece_bytes)
      pieces.push_back(part.subspan(start, std::min(piece_bytes, part.size() - start)));

  // Pieces leave the pipeline in order, so those in flight never share a deflater.
  threads = std::clamp(threads, 1, tbb::info::default_concurrency());
  std::vector<std::unique_ptr<Deflater>> deflaters(std::size_t{2} * threads);
  std::size_t next = 0;
  std::uint32_t checksum = 0;
  std::uint32_t length = 0;  // Modulo 2^32, as the format asks.

  const auto take = [&](tbb::flow_control& flow) {
    if (next == pieces.size()) flow.stop();
    return next++;
  };
  const auto compress = [&](std::size_t index) {
    auto& deflater = deflaters[index % deflaters.size()];
    if (!deflater) deflater = std::make_unique<Deflater>();
    deflater->compress(pieces[index]);
    return index;
  };
  const auto append = [&](std::size_t index) {
    const auto piece = pieces[index];
    checksum = crc32_gzip_refl(checksum, reinterpret_cast<const std::uint8_t*>(piece.data()),
                               piece.size());
    length += piece.size();
    file.write(deflaters[index % deflaters.size()]->compressed());
  };

  file.write(std::as_bytes(std::span(member_header)));
  tbb::task_arena(threads).execute([&] {
    using enum tbb::filter_mode;
    tbb::parallel_pipeline(deflaters.size(),
                           tbb::make_filter<void, std::size_t>(serial_in_order, take) &
                               tbb::make_filter<std::size_t, std::size_t>(parallel, compress) &
                               tbb::make_filter<std::size_t, void>(serial_in_order, append));
  });
  file.write(std::as_bytes(std::span(empty_final_block)));
  write_little_endian(file, checksum);
  write_little_endian(file, length);
}

}  // namespace voxlane::io
