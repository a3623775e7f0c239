#include <bit>
#include <mutex>

#include "algorithms/speckle/crew.hpp"
#include "algorithms/speckle/engine.hpp"
#include "core/stopwatch.hpp"

namespace voxlane {
namespace {

/// Into how many groups a region's rows are dealt.
constexpr int64_t region_parts = 64;

/// A channel of its own, so that one end of a stream overlaps the other.
class BorrowedLane {
 public:
  explicit BorrowedLane(GpuDevice& device) : device_(device), lane_(device.take_lane()) {}
  BorrowedLane(const BorrowedLane&) = delete;
  BorrowedLane& operator=(const BorrowedLane&) = delete;
  ~BorrowedLane() { device_.give_back(std::move(lane_)); }

  /// Lets `queue` queue work, and waits for it, even if that throws: the caller's memory is in use.
  template <class Queue>
  void run(const Queue& queue) {
    try {
      queue(*lane_->channel);
    } catch (...) {
      lane_->channel->wait();
      throw;
    }
    lane_->channel->wait();
  }

 private:
  GpuDevice& device_;
  std::unique_ptr<Lane> lane_;
};

class GpuSpeckleEngine final : public SpeckleEngine {
 public:
  GpuSpeckleEngine(Setup setup, GpuDevice& device, Statistics& work)
      : setup_(std::move(setup)), device_(device) {
    const std::span palette = speckle_palette();
    device_.upload(palette.data(), palette_);
    const Stopwatch compiling;
    windows_.load(device_);
    maps_.load(device_);
    region_launch(1).load(device_);
    work.compile_seconds += compiling.seconds();
    // The pool's memory may have work of its last owner queued, on another channel than ours.
    device_.finish();
  }

  void take(Rows<const void> frame, int slot, std::optional<SpeckleWindows::Turn> turn,
            Statistics& work) override {
    const Buffer place = frames_.run_at({0, 0, slot}, pixels_);
    const void* source = frame.first;
    if (!is_direct(frame, place.bytes)) {
      const int64_t row = place.bytes / height_;
      inward_crew_.copy_rows(source, frame.stride * size_of(frames_.type), frame_staging_.get(),
                             row, row, height_);
      source = frame_staging_.get();
    }
    inward_.run([&](Channel& channel) {
      channel.upload(source, place);
      if (turn) work.kernel_launches += queue_on_ring(windows_, channel, *turn);
    });
    work.uploaded_bytes += place.bytes;
  }

  void give(const MapRecipe& recipe, const SpeckleMap& map, std::span<RegionSum> sums,
            Statistics& work) override {
    const std::array<Rows<void>, gpu_engine_maps> wanted{
        {{map.contrast.first, map.contrast.stride},
         {map.flow.first, map.flow.stride},
         {map.colours.first, map.colours.stride},
         {map.squared_contrast.first, map.squared_contrast.stride}}};
    const Request request{
        recipe,
        {map.contrast.first ? 1 : 0, map.flow.first ? 1 : 0, map.colours.first ? 1 : 0,
         map.squared_contrast.first || !sums.empty() ? 1 : 0}};
    std::array<bool, gpu_engine_maps> is_staged{};
    outward_.run([&](Channel& channel) {
      const auto download = [&](const Buffer& source, void* destination) {
        channel.download(source, destination);
        work.downloaded_bytes += source.bytes;
      };
      work.kernel_launches += queue_on_ring(maps_, channel, request);
      if (!sums.empty() && regions_) {
        work.kernel_launches += regions_->queue(channel);
        download(parts_.buffer.part(0, std::ssize(sums) * region_parts * 8), part_staging_.get());
      }
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        if (!wanted[i].first) continue;
        is_staged[i] = !is_direct(wanted[i], 4 * pixels_);
        download(images_[i].buffer, is_staged[i] ? image_staging_[i].get() : wanted[i].first);
      }
    });
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (!is_staged[i]) continue;
      outward_crew_.copy_rows(image_staging_[i].get(), 4 * width_, wanted[i].first,
                              4 * wanted[i].stride, 4 * width_, height_);
    }
    const auto* part = static_cast<const std::uint32_t*>(part_staging_.get());
    for (RegionSum& sum : sums) {
      for (int64_t i = 0; i < region_parts; ++i, part += 2) {
        sum.squared_contrast += std::bit_cast<float>(part[0]);
        sum.pixels += part[1];
      }
    }
  }

  void set_regions(std::span<const Region> regions) override {
    regions_.reset();
    if (regions.empty()) return;
    std::vector<std::int32_t> table;
    for (const auto& [start, size] : regions) {
      for (const int64_t value : {start[0], start[1], size[0], size[1]}) {
        table.push_back(static_cast<std::int32_t>(value));
      }
    }
    table.resize(region_table_.bytes / 4);
    device_.upload(table.data(), region_table_);
    device_.finish();
    regions_.emplace(region_launch(std::ssize(regions))).load(device_);
  }

 private:
  struct Request {
    MapRecipe recipe;
    std::array<std::int32_t, gpu_engine_maps> wants;
  };

  /// Both ends use the ring of K². Where they cannot share it, only their transfers overlap.
  template <class T>
  int64_t queue_on_ring(Launch& launch, Channel& channel, const T& last) {
    if (device_.traits().shares_buffers) return launch.queue(channel, last);
    channel.wait();
    const std::scoped_lock lock(ring_mutex_);
    const int64_t launches = launch.queue(channel, last);
    channel.wait();
    return launches;
  }

  template <class T>
  bool is_direct(Rows<T> rows, int64_t bytes) const {
    return rows.stride == width_ && device_.is_pinned(rows.first, bytes);
  }

  Tile new_tile(PixelType type, const Index& size) const {
    const Format format{{.size = size}, type};
    return format.tile(device_.pool().take(format.bytes_in(format.whole())), format.whole());
  }

  Kernel kernel(std::string_view name) const {
    return Kernel("algorithms/speckle/maps.cl", name)
        .define("Total", setup_.average > 1 ? "double" : "float")
        .define("PARTS", region_parts);
  }

  Launch region_launch(int64_t regions) const {
    return {
        kernel("speckle_regions"), {{region_parts, regions, 1}}, images_[3], parts_, region_table_};
  }

  const Setup setup_;
  GpuDevice& device_;
  const Tile& frames_ = setup_.inputs[0];
  const int64_t width_ = frames_.extent[0];
  const int64_t height_ = frames_.extent[1];
  const int64_t pixels_ = width_ * height_;
  const Index size_{width_, height_, 1};

  /// Contrast, flow, colours and K².
  const std::array<Tile, gpu_engine_maps> images_{
      new_tile(PixelType::float32, size_), new_tile(PixelType::float32, size_),
      new_tile(PixelType::uint32, size_), new_tile(PixelType::float32, size_)};
  const Tile parts_ = new_tile(PixelType::uint32, {2, region_parts, SpeckleStream::max_regions});
  const Buffer palette_ = device_.pool().take(int64_t{256} * 4);
  const Buffer region_table_ = device_.pool().take(int64_t{SpeckleStream::max_regions} * 4 * 4);

  const std::shared_ptr<void> frame_staging_ =
      device_.allocate_pinned(pixels_ * size_of(frames_.type));
  const std::array<std::shared_ptr<void>, gpu_engine_maps> image_staging_{
      device_.allocate_pinned(4 * pixels_), device_.allocate_pinned(4 * pixels_),
      device_.allocate_pinned(4 * pixels_), device_.allocate_pinned(4 * pixels_)};
  const std::shared_ptr<void> part_staging_ = device_.allocate_pinned(parts_.buffer.bytes);

  const Tile first_slot_ = setup_.squared_contrast.window(Box::whole(size_));
  Launch windows_ = setup_.windows.launch(setup_.inputs, first_slot_);
  Launch maps_{
      kernel("speckle_maps"),
      {{divide_up(pixels_, group_size), 1, 1}, int64_t{group_size} * (setup_.average + 64)},
      setup_.squared_contrast,
      images_[0],
      images_[1],
      images_[2],
      images_[3],
      palette_,
      Request{}};
  std::optional<Launch> regions_;
  std::mutex ring_mutex_;

  Crew inward_crew_{setup_.threads};
  Crew outward_crew_{setup_.threads};
  BorrowedLane inward_{device_};
  BorrowedLane outward_{device_};
};

}  // namespace

std::unique_ptr<SpeckleEngine> make_gpu_engine(SpeckleEngine::Setup setup, GpuDevice& device,
                                               Statistics& work) {
  return std::make_unique<GpuSpeckleEngine>(std::move(setup), device, work);
}

}  // namespace voxlane
