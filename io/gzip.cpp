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

#include "blocks.hpp"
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

class GzipOutput : public Output {
 public:
  GzipOutput(const std::filesystem::path& path, std::span<const std::byte> header, int threads)
      : file_(path), arena_(threads), deflaters_(std::size_t{2} * threads) {
    file_.write(std::as_bytes(std::span(member_header)));
    write_pieces({header});
  }

  void write(std::span<const std::byte> bytes) override {
    // Whole pieces are compressed where they lie. Only those that span two calls are copied.
    std::vector<Piece> pieces;
    std::vector<std::byte> completed;
    for_each_block(std::ssize(begun_), bytes, piece_bytes, [&](auto, auto, Piece part) {
      if (part.size() == piece_bytes) return pieces.push_back(part);
      begun_.insert(begun_.end(), part.begin(), part.end());
      if (begun_.size() < piece_bytes) return;
      completed.swap(begun_);
      pieces.emplace_back(completed);
    });
    write_pieces(pieces);
  }

  void commit() override {
    if (!begun_.empty()) write_pieces({begun_});
    file_.write(std::as_bytes(std::span(empty_final_block)));
    write_little_endian(file_, checksum_);
    write_little_endian(file_, length_);
    file_.commit();
  }

 private:
  using Piece = std::span<const std::byte>;

  void write_pieces(const std::vector<Piece>& pieces) {
    std::size_t next = 0;
    const auto take = [&](tbb::flow_control& flow) {
      if (next == pieces.size()) flow.stop();
      return next++;
    };
    // Pieces leave the pipeline in order, so those in flight never share a deflater.
    const auto compress = [&](std::size_t index) {
      auto& deflater = deflaters_[index % deflaters_.size()];
      if (!deflater) deflater = std::make_unique<Deflater>();
      deflater->compress(pieces[index]);
      return index;
    };
    const auto append = [&](std::size_t index) {
      const Piece piece = pieces[index];
      checksum_ = crc32_gzip_refl(checksum_, reinterpret_cast<const std::uint8_t*>(piece.data()),
                                  piece.size());
      length_ += piece.size();
      file_.write(deflaters_[index % deflaters_.size()]->compressed());
    };
    arena_.execute([&] {
      using enum tbb::filter_mode;
      tbb::parallel_pipeline(deflaters_.size(),
                             tbb::make_filter<void, std::size_t>(serial_in_order, take) &
                                 tbb::make_filter<std::size_t, std::size_t>(parallel, compress) &
                                 tbb::make_filter<std::size_t, void>(serial_in_order, append));
    });
  }

  OutputFile file_;
  tbb::task_arena arena_;
  std::vector<std::unique_ptr<Deflater>> deflaters_;
  /// The start of a piece whose end has yet to come.
  std::vector<std::byte> begun_;
  std::uint32_t checksum_ = 0;
  std::uint32_t length_ = 0;  // Modulo 2^32, as the format asks.
};

}  // namespace

std::unique_ptr<Output> start_gzip(const std::filesystem::path& path,
                                   std::span<const std::byte> header, int threads) {
  return std::make_unique<GzipOutput>(path, header,
                                      std::clamp(threads, 1, tbb::info::default_concurrency()));
}

}  // namespace voxlane::io
