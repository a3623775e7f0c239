#include "exec/mover.hpp"

#include "core/stopwatch.hpp"

namespace voxlane {
namespace {

constexpr int64_t smallest_chunk = 64 << 10;
/// On an H100's host, ordinary memory took a quarter longer or more with 2 MiB and with 32 MiB.
constexpr int64_t largest_chunk = 8 << 20;

}  // namespace

int64_t chunk_bytes(int64_t budget) {
  return budget > 0 ? std::clamp(budget / 8, smallest_chunk, largest_chunk) : largest_chunk;
}

Mover::Mover(Device& device, int64_t budget, std::function<void(double)> on_progress)
    : gpu_(dynamic_cast<GpuDevice*>(&device)),
      chunk_bytes_(chunk_bytes(budget)),
      on_progress_(std::move(on_progress)) {}

Mover::~Mover() {
  if (!lane_) return;
  try {
    // After an exception a transfer may still be using memory that is about to go.
    lane_->channel->wait();
    gpu_->give_back(std::move(lane_));
  } catch (const std::exception&) {
    // The device is lost, and the lane with it.
  }
}

void Mover::load(StoreAccess& source, const Tile& tile) {
  if (!gpu_) {
    return for_each_chunk(source, tile.box,
                          [&](const Box& box, int64_t) { source.read(tile.window(box)); });
  }
  const std::optional<Tile> direct = pinned(source, tile.box);
  for_each_chunk(source, tile.box, [&](const Box& box, int64_t number) {
    const Tile host = direct ? direct->window(box) : staging(source.format(), box, number);
    if (!direct) {
      source.read(host);
      channel().wait();  // which frees the other half of the staging for the next chunk
    }
    upload(host, tile);
    if (box.last() == tile.box.last()) channel().wait();
  });
}

void Mover::store(const Tile& tile, StoreAccess& destination) {
  if (!gpu_) {
    return for_each_chunk(destination, tile.box,
                          [&](const Box& box, int64_t) { destination.write(tile.window(box)); });
  }
  const std::optional<Tile> direct = pinned(destination, tile.box);
  std::optional<Tile> arrived;
  for_each_chunk(destination, tile.box, [&](const Box& box, int64_t number) {
    const Tile host = direct ? direct->window(box) : staging(destination.format(), box, number);
    const bool is_last = box.last() == tile.box.last();
    download(tile, host);
    if (direct) {
      if (is_last) channel().wait();
      return;
    }
    if (arrived) destination.write(*arrived);
    channel().wait();
    arrived = host;
    if (is_last) destination.write(host);
  });
}

void Mover::carry(const Tile& from, const Tile& to) {
  const Stopwatch stopwatch;
  if (gpu_) {
    for (int component = 0; component < to.components; ++component) {
      channel().copy(from.plane(component).run_at(to.box.start, to.box.count()),
                     to.plane(component).run_at(to.box.start, to.box.count()));
    }
    channel().wait();
  } else {
    copy_voxels(from, to);
  }
  counts_.compute_seconds += stopwatch.seconds();
}

void Mover::for_each_chunk(const StoreAccess& access, const Box& box,
                           const std::function<void(const Box&, int64_t)>& body) {
  const Stopwatch stopwatch;
  const double file_seconds = access.file_seconds();
  const Index chunk = box.stretch(chunk_bytes_ / access.format().voxel_bytes());
  const int64_t count = Box::whole(box.block_counts(chunk)).count();
  for (int64_t number = 0; number < count; ++number) {
    on_progress_(static_cast<double>(number) / static_cast<double>(count));
    body(box.block_at(number, chunk), number);
  }
  counts_.compute_seconds += stopwatch.seconds() - (access.file_seconds() - file_seconds);
}

std::optional<Tile> Mover::pinned(const StoreAccess& access, const Box& box) const {
  std::optional<Tile> tile = access.in_memory(box);
  if (tile && !gpu_->is_pinned(tile->buffer.host(), tile->buffer.bytes)) tile.reset();
  return tile;
}

Tile Mover::staging(const Format& format, const Box& box, int64_t number) {
  channel();
  Buffer& half = lane_->staging[number % 2];
  const int64_t bytes = format.bytes_in(box);
  if (half.bytes < bytes) {
    // Pinning is slow, so it is done in two sizes.
    const int64_t size = bytes <= smallest_chunk ? smallest_chunk : largest_chunk;
    half = {&cpu_device(), gpu_->allocate_pinned(size), 0, size};
  }
  return format.tile(half, box);
}

void Mover::upload(const Tile& host, const Tile& tile) {
  for (int component = 0; component < tile.components; ++component) {
    const Buffer run = tile.plane(component).run_at(host.box.start, host.box.count());
    channel().upload(host.plane(component).host_at(host.box.start), run);
    counts_.uploaded_bytes += run.bytes;
  }
}

void Mover::download(const Tile& tile, const Tile& host) {
  for (int component = 0; component < tile.components; ++component) {
    const Buffer run = tile.plane(component).run_at(host.box.start, host.box.count());
    channel().download(run, host.plane(component).host_at(host.box.start));
    counts_.downloaded_bytes += run.bytes;
  }
}

Channel& Mover::channel() {
  if (!lane_) lane_ = gpu_->take_lane();
  return *lane_->channel;
}

}  // namespace voxlane
