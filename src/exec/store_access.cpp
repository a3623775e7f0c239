#include "exec/store_access.hpp"

#include <cstring>

#include "core/stopwatch.hpp"
#include "graph/interleave.hpp"

namespace voxlane {
namespace {

/// Calls `body` with the first voxel of each stretch of `length` in `box`, in order.
template <class Body>
void for_each_run(const Box& box, int64_t length, const Body& body) {
  const Index run = box.stretch(length);
  for (int64_t z = box.start[2]; z < box.end(2); z += run[2]) {
    for (int64_t y = box.start[1]; y < box.end(1); y += run[1]) body(Index{box.start[0], y, z});
  }
}

/// From a buffer on any device.
void download_voxels(const Tile& source, const Tile& destination) {
  const int64_t length = source.stored_box.run_length(destination.box);
  for (int component = 0; component < source.components; ++component) {
    for_each_run(destination.box, length, [&](const Index& first) {
      source.buffer.device->download(source.plane(component).run_at(first, length),
                                     destination.plane(component).host_at(first));
    });
  }
}

}  // namespace

void copy_voxels(const Tile& source, const Tile& destination) {
  const int64_t value_bytes = size_of(source.type);
  const Box& box = destination.box;
  for (int component = 0; component < source.components; ++component) {
    const Tile from = source.plane(component);
    const Tile to = destination.plane(component);
    parallel_blocks(box, box.stretch((1 << 18) / value_bytes), [&](const Box& block) {
      const int64_t length =
          std::min(from.stored_box.run_length(block), to.stored_box.run_length(block));
      for_each_run(block, length, [&](const Index& first) {
        std::memcpy(to.host_at(first), from.host_at(first), length * value_bytes);
      });
    });
  }
}

void StoreAccess::read(const Tile& tile) {
  const Box& box = tile.box;
  if (store_.buffer.device == &cpu_device()) {
    return copy_voxels(format_.tile(store_.buffer, store_.box), tile);
  }
  if (store_.buffer.device) {
    downloaded_bytes_ += format_.bytes_in(box);
    return download_voxels(format_.tile(store_.buffer, store_.box), tile);
  }

  const Stopwatch reading;
  if (!reader_) reader_ = store_.source.open();
  if (!reader_) fail("stream_in: the source opened no reader");
  reader_->poll = poll_;
  const std::span<std::byte> voxels = interleaved(tile);
  const int64_t length = store_.box.run_length(box);
  const int64_t voxel_bytes = format_.voxel_bytes();
  for_each_run(box, length, [&](const Index& first) {
    reader_->read(store_.box.offset_of(first),
                  voxels.subspan(box.offset_of(first) * voxel_bytes, length * voxel_bytes));
  });
  if (tile.components > 1) split_components(voxels.data(), tile);
  file_seconds_ += reading.seconds();
}

void StoreAccess::write(const Tile& tile) {
  const Box& box = tile.box;
  if (store_.buffer.device) {
    return copy_voxels(tile, format_.tile(store_.buffer, store_.box).window(box));
  }
  const std::span<std::byte> voxels = interleaved(tile);
  if (tile.components > 1) merge_components(tile, voxels.data());
  const Stopwatch writing;
  const int64_t length = store_.box.run_length(box);
  const int64_t voxel_bytes = format_.voxel_bytes();
  for_each_run(box, length, [&](const Index& first) {
    store_.write(store_.box.offset_of(first),
                 voxels.subspan(box.offset_of(first) * voxel_bytes, length * voxel_bytes));
  });
  file_seconds_ += writing.seconds();
}

void StoreAccess::finish() {
  const Stopwatch reading;
  if (reader_) reader_->finish();
  reader_.reset();
  file_seconds_ += reading.seconds();
}

std::optional<Tile> StoreAccess::in_memory(const Box& box) const {
  if (store_.buffer.device != &cpu_device() || store_.box.run_length(box) < box.count()) return {};
  return format_.tile(store_.buffer, store_.box).window(box);
}

std::span<std::byte> StoreAccess::interleaved(const Tile& tile) {
  const std::size_t bytes = format_.bytes_in(tile.box);
  if (tile.components == 1) return {tile.host_at(tile.box.start), bytes};
  interleaved_.resize(bytes);
  return interleaved_;
}

}  // namespace voxlane
