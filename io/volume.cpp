#include "volume.hpp"

#include <algorithm>
#include <utility>

#include "blocks.hpp"

namespace voxlane::io {
namespace {

class MemoryReader : public Reader {
 public:
  explicit MemoryReader(Raster raster) : raster_(std::move(raster)) {}

  void read(std::int64_t offset, std::span<std::byte> bytes) override {
    std::copy_n(raster_.bytes().data() + offset, bytes.size(), bytes.data());
  }

 private:
  Raster raster_;
};

class FilterReader : public Reader {
 public:
  FilterReader(std::unique_ptr<Reader> beneath, Filter filter)
      : beneath_(std::move(beneath)), filter_(std::move(filter)) {}

  void read(std::int64_t offset, std::span<std::byte> bytes) override {
    filter_(*beneath_, offset, bytes);
  }
  void finish() override { beneath_->finish(); }

 private:
  std::unique_ptr<Reader> beneath_;
  Filter filter_;
};

}  // namespace

Raster load(const Volume& volume) {
  const std::unique_ptr<Reader> reader = volume.open();
  Raster raster(volume);
  reader->read(0, raster.bytes());
  reader->finish();
  return raster;
}

std::unique_ptr<Reader> reader_of(const Raster& raster) {
  return std::make_unique<MemoryReader>(raster);
}

Volume held_in_memory(Volume volume) {
  volume.open = [raster = load(volume)] { return reader_of(raster); };
  volume.in_order = volume.decodes_blocks = false;
  return volume;
}

Volume filtered(Volume volume, const Filter& filter) {
  volume.open = [open = std::move(volume.open), filter] {
    return std::make_unique<FilterReader>(open(), filter);
  };
  return volume;
}

Volume picked(const Volume& all, const Layout& layout, std::int64_t block_bytes,
              const std::function<std::int64_t(std::int64_t)>& place_of) {
  Volume volume = filtered(all, [=](Reader& beneath, std::int64_t offset,
                                    std::span<std::byte> bytes) {
    for_each_block(offset, bytes, block_bytes, [&](std::int64_t block, std::int64_t at, auto part) {
      beneath.read(place_of(block) * block_bytes + at, part);
    });
  });
  static_cast<Layout&>(volume) = layout;
  return volume;
}

}  // namespace voxlane::io
