#include "input_file.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "poll.hpp"
#include "refuse.hpp"

namespace voxlane::io {
namespace {

constexpr std::int64_t buffer_bytes = 1 << 18;

class StorageReader : public Reader {
 public:
  StorageReader(std::shared_ptr<const OpenFile> file, const Storage& storage, std::int64_t length)
      : input_(std::move(file), storage.compression, storage.offset),
        position_(-storage.skip),
        length_(length) {}

  void read(std::int64_t offset, std::span<std::byte> bytes) override {
    input_.skip(offset - position_);
    input_.read(bytes);
    position_ = offset + std::ssize(bytes);
  }

  void finish() override {
    read(length_, {});
    input_.finish();
  }

 private:
  InputFile input_;
  std::int64_t position_;
  std::int64_t length_;
};

}  // namespace

std::ifstream open_for_reading(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse_with_errno();
  return file;
}

std::filesystem::path data_file_of(const std::filesystem::path& header, const std::string& name) {
  std::filesystem::path path = header.parent_path() / name;
  if (!std::filesystem::is_regular_file(path)) refuse("its data file {} is missing", name);
  return path;
}

void check_file_holds(std::int64_t promised, std::int64_t stored, std::int64_t max_ratio) {
  if (promised / max_ratio > stored)
    refuse("it is truncated: the header promises {} bytes of voxels, and {} {}bytes are there",
           promised, std::max<std::int64_t>(stored, 0), max_ratio > 1 ? "compressed " : "");
}

InputFile::InputFile(std::shared_ptr<const OpenFile> file, Compression compression,
                     std::int64_t offset)
    : file_(std::move(file)), offset_(offset) {
  if (compression == Compression::none) return;
  compressed_.resize(buffer_bytes);
  inflater_ = std::make_unique<inflate_state>();
  isal_inflate_init(inflater_.get());
  inflater_->next_in = compressed_.data();
  top_up();
  inflater_->crc_flag = compressed_.front() == 0x1f ? ISAL_GZIP : ISAL_ZLIB;
}

void InputFile::read(std::span<std::byte> destination) {
  if (inflater_) {
    while (!destination.empty()) destination = destination.subspan(inflate_some(destination));
    return;
  }
  file_->read(offset_, destination);
  offset_ += std::ssize(destination);
}

void InputFile::skip(std::int64_t count) {
  if (!inflater_) {
    offset_ += count;
    return;
  }
  if (count < 0) throw InternalError("a compressed file cannot be read backwards");
  std::vector<std::byte> unwanted(std::min(count, buffer_bytes));
  for (; count > 0; count -= buffer_bytes)
    read(std::span(unwanted).first(std::min(count, buffer_bytes)));
}

void InputFile::finish() {
  // Damage often inflates without complaint. Only the checksum at the very end tells.
  std::array<std::byte, 4096> unwanted;
  while (inflater_ && inflater_->block_state != ISAL_BLOCK_FINISH) inflate_some(unwanted);
}

std::size_t InputFile::inflate_some(std::span<std::byte> destination) {
  Polling::poll();
  inflate_state& state = *inflater_;
  // A gzip file may be several members end to end, as bgzip writes.
  if (state.block_state == ISAL_BLOCK_FINISH) isal_inflate_reset(&state);
  top_up();
  const std::size_t room = std::min<std::size_t>(destination.size(), 1 << 30);
  state.next_out = reinterpret_cast<std::uint8_t*>(destination.data());
  state.avail_out = room;
  if (isal_inflate(&state) != ISAL_DECOMP_OK) refuse("its compressed data is damaged");
  const bool starved = state.avail_out > 0 && state.block_state != ISAL_BLOCK_FINISH;
  if (starved && offset_ >= file_->size()) refuse("it is truncated");
  return room - state.avail_out;
}

void InputFile::top_up() {
  // Reading early keeps a member's header in one piece.
  const std::int64_t left = inflater_->avail_in;
  if (left > 4096 || offset_ >= file_->size()) return;
  std::memmove(compressed_.data(), inflater_->next_in, left);
  const std::int64_t count = std::min(buffer_bytes - left, file_->size() - offset_);
  file_->read(offset_, std::as_writable_bytes(std::span(compressed_).subspan(left, count)));
  offset_ += count;
  inflater_->next_in = compressed_.data();
  inflater_->avail_in = left + count;
}

Volume volume_in(const Storage& storage, const Layout& layout) {
  const auto file = std::make_shared<const OpenFile>(storage.path);
  const std::int64_t length = layout.byte_count();
  const bool compressed = storage.compression != Compression::none;
  check_file_holds(length, file->size() - storage.offset - (compressed ? 0 : storage.skip),
                   compressed ? deflate_max_ratio : 1);
  return {layout, [=] { return std::make_unique<StorageReader>(file, storage, length); },
          compressed};
}

}  // namespace voxlane::io
