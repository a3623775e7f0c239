#include "input_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "refuse.hpp"

namespace voxlane::io {

std::ifstream open_for_reading(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse("{}", std::generic_category().message(errno));
  return file;
}

std::vector<unsigned char> contents_of(const std::filesystem::path& path) {
  std::vector<unsigned char> contents(std::filesystem::file_size(path));
  InputFile(path, Compression::none).read(std::as_writable_bytes(std::span(contents)));
  return contents;
}

void check_file_holds(std::int64_t promised, std::int64_t stored, std::int64_t max_ratio) {
  if (promised / max_ratio > stored)
    refuse("it is truncated: the header promises {} bytes of voxels, and {} {}bytes are there",
           promised, std::max<std::int64_t>(stored, 0), max_ratio > 1 ? "compressed " : "");
}

InputFile::InputFile(const std::filesystem::path& path, Compression compression,
                     std::int64_t offset)
    : file_(open_for_reading(path)),
      stored_bytes_(static_cast<std::int64_t>(std::filesystem::file_size(path)) - offset) {
  file_.seekg(offset);
  if (compression == Compression::none) return;
  compressed_.resize(1 << 18);
  inflater_ = std::make_unique<inflate_state>();
  isal_inflate_init(inflater_.get());
  inflater_->next_in = compressed_.data();
  inflater_->crc_flag = file_.peek() == 0x1f ? ISAL_GZIP : ISAL_ZLIB;
}

void InputFile::read(std::span<std::byte> destination) {
  if (inflater_) {
    while (!destination.empty()) destination = destination.subspan(inflate_some(destination));
    return;
  }
  if (!file_.read(reinterpret_cast<char*>(destination.data()), std::ssize(destination)))
    refuse("it is truncated");
  stored_bytes_ -= std::ssize(destination);
}

void InputFile::skip(std::int64_t count) {
  std::array<std::byte, 4096> unwanted;
  for (; count > 0; count -= std::ssize(unwanted))
    read(std::span(unwanted).first(std::min<std::int64_t>(count, std::ssize(unwanted))));
}

Raster InputFile::read_voxels(const Layout& layout) {
  check_file_holds(layout.byte_count(), stored_bytes_, inflater_ ? deflate_max_ratio : 1);
  Raster raster(layout);
  read(raster.bytes());
  // Damage often inflates without complaint. Only the checksum at the very end tells.
  std::array<std::byte, 4096> unwanted;
  while (inflater_ && inflater_->block_state != ISAL_BLOCK_FINISH) inflate_some(unwanted);
  return raster;
}

std::size_t InputFile::inflate_some(std::span<std::byte> destination) {
  inflate_state& state = *inflater_;
  // A gzip file may be several members end to end, as bgzip writes.
  if (state.block_state == ISAL_BLOCK_FINISH) isal_inflate_reset(&state);
  top_up();
  const std::size_t room = std::min<std::size_t>(destination.size(), 1 << 30);
  state.next_out = reinterpret_cast<std::uint8_t*>(destination.data());
  state.avail_out = room;
  if (isal_inflate(&state) != ISAL_DECOMP_OK) refuse("its compressed data is damaged");
  const bool starved = state.avail_out > 0 && state.block_state != ISAL_BLOCK_FINISH;
  if (starved && file_.eof()) refuse("it is truncated");
  return room - state.avail_out;
}

void InputFile::top_up() {
  // Reading early keeps a member's header in one piece.
  const std::size_t left = inflater_->avail_in;
  if (left > 4096 || file_.eof()) return;
  std::memmove(compressed_.data(), inflater_->next_in, left);
  file_.read(reinterpret_cast<char*>(&compressed_[left]),
             static_cast<std::streamsize>(compressed_.size() - left));
  if (file_.fail() && !file_.eof()) refuse("{}", std::generic_category().message(errno));
  inflater_->next_in = compressed_.data();
  inflater_->avail_in = left + file_.gcount();
}

}  // namespace voxlane::io
