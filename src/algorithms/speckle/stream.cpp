// Who may use which slot of a stream's rings, and when. The engines do the work.

#include <condition_variable>
#include <mutex>

#include "algorithms/speckle/engine.hpp"
#include "core/stopwatch.hpp"
#include "exec/execution.hpp"
#include "exec/runner.hpp"
#include "ops/arguments.hpp"
#include "ops/speckle/speckle.hpp"

namespace voxlane {
namespace {

constexpr std::string_view stream_name = "speckle stream";

}  // namespace

/// K² number n lies in slot n % slots_, and map n is made of numbers n to n + average - 1. The
/// ring has a slot more than the waiting maps need, so a frame is taken before a map is dropped.
class SpeckleStream::State {
 public:
  State(const Index& size, PixelType type, const SpeckleStreamOptions& options,
        const Context& context)
      : size_(size),
        frames_(options.contrast.frames),
        backlog_(options.backlog),
        waits_(options.when_behind == WhenBehind::wait) {
    check_geometry(stream_name, {.size = size}, 1);
    if (backlog_ < 1 || backlog_ > 1 << 16) {
      fail("{}: backlog must be from 1 to {}, not {}", stream_name, 1 << 16, backlog_);
    }
    const SpeckleWindows windows = speckle_windows(stream_name, size, options.contrast);
    recipe_.average = options.contrast.average;
    recipe_.flow_scale = static_cast<float>(flow_scale(stream_name, options.exposure));
    slots_ = backlog_ + recipe_.average;
    set_colour_range(0, recipe_.flow_scale / (0.05 * 0.05));
    open_engine(windows, type, dark_statistics(options.contrast), context);
  }

  bool push(Rows<const void> frame, const Patience& patience) {
    if (!frame.first) fail("{}: the frame is a null pointer", stream_name);
    settle_stride(frame, "frame");
    std::unique_lock lock(mutex_);
    const auto has_room = [&] { return !waits_ || counts_.waiting < backlog_; };
    std::optional<Turn> turn;
    if (!take_turn(turn, lock, inward_, has_room, patience)) return false;

    const int64_t number = counts_.frames - (frames_ - 1);
    // Only a pull that began a whole ring ago holds this up, and only until its copy is made.
    changed_.wait(lock, [&] { return !outward_.map || number - *outward_.map < slots_; });
    const auto slot = static_cast<int>(counts_.frames % frames_);
    std::optional<SpeckleWindows::Turn> rings;
    if (number >= 0) rings = {(slot + 1) % frames_, static_cast<std::int32_t>(number % slots_)};
    unlocked(lock, [&](Statistics& work) { engine_->take(frame, slot, rings, work); });

    ++counts_.frames;
    if (number >= recipe_.average - 1) {
      ++(counts_.waiting < backlog_ ? counts_.waiting : counts_.dropped);
    }
    return true;
  }

  std::optional<int64_t> pull(SpeckleMap map, const Patience& patience) {
    settle_stride(map.contrast, "contrast");
    settle_stride(map.flow, "flow");
    settle_stride(map.colours, "colours");
    settle_stride(map.squared_contrast, "squared contrast");
    std::unique_lock lock(mutex_);
    check_region_flow(map);
    const auto has_map = [&] { return counts_.waiting > 0; };
    std::optional<Turn> turn;
    if (!take_turn(turn, lock, outward_, has_map, patience)) return std::nullopt;
    check_region_flow(map);  // the regions may have changed in the wait

    const int64_t number = counts_.pulled++ + counts_.dropped;
    --counts_.waiting;
    outward_.map = number;
    changed_.notify_all();
    MapRecipe recipe = recipe_;
    recipe.first_slot = static_cast<std::int32_t>(number % slots_);
    std::array<RegionSum, max_regions> all_sums{};
    const std::span sums(all_sums.data(), map.region_flow.empty() ? 0 : region_count_);
    unlocked(lock, [&](Statistics& work) { engine_->give(recipe, map, sums, work); });

    // The mean of each pixel's flow would follow the few whose K² is nearly 0.
    std::ranges::transform(sums, map.region_flow.begin(), [&](const RegionSum& sum) {
      const double total = sum.squared_contrast;
      return total > 0 ? recipe.flow_scale * static_cast<double>(sum.pixels) / total : 0;
    });
    return number + frames_ + recipe.average - 2;
  }

  void set_regions(std::span<const Region> regions) {
    if (regions.size() > max_regions) {
      fail("{}: at most {} regions, not {}", stream_name, max_regions, regions.size());
    }
    for (const auto& [start, size] : regions) {
      for (int axis = 0; axis < 2; ++axis) {
        if (start[axis] >= 0 && size[axis] > 0 && size[axis] <= size_[axis] - start[axis]) continue;
        fail("{}: the region of {}x{} at {},{} is not a part of the frame, which is {}x{}",
             stream_name, size[0], size[1], start[0], start[1], size_[0], size_[1]);
      }
    }
    std::unique_lock lock(mutex_);
    const Turn turn(changed_, lock, outward_);
    region_count_ = 0;
    unlocked(lock, [&](Statistics& /*work*/) { engine_->set_regions(regions); });
    region_count_ = regions.size();
  }

  void set_colour_range(double lower, double upper) {
    const double scale = 256 / (upper - lower);
    constexpr double most = std::numeric_limits<float>::max();
    if (!(std::abs(lower) <= most && std::abs(upper) <= most && scale > 0 && scale <= most)) {
      fail("{}: the colours' range must rise, and {} to {} does not", stream_name, lower, upper);
    }
    const std::scoped_lock lock(mutex_);
    recipe_.lowest_flow = static_cast<float>(lower);
    recipe_.colours_per_flow = static_cast<float>(scale);
  }

  SpeckleCounts counts() const {
    const std::scoped_lock lock(mutex_);
    return counts_;
  }

  Statistics statistics() const {
    const std::scoped_lock lock(mutex_);
    return totals_;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  /// Calls are served in the order they came, or a reader that is behind would keep set_regions
  /// waiting for ever.
  struct End {
    int64_t arrived = 0;
    int64_t served = 0;
    std::optional<int64_t> map;  ///< that is being made
  };

  /// Waits for one end of the stream and holds it. It ends with the lock held.
  class Turn {
   public:
    Turn(std::condition_variable_any& changed, Lock& lock, End& end)
        : changed_(changed), lock_(lock), end_(end) {
      changed_.wait(lock_, [&, ticket = end_.arrived++] { return end_.served == ticket; });
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      if (!lock_.owns_lock()) lock_.lock();
      end_.map.reset();
      ++end_.served;
      changed_.notify_all();
    }

   private:
    std::condition_variable_any& changed_;
    Lock& lock_;
    End& end_;
  };

  void open_engine(const SpeckleWindows& windows, PixelType type, const std::vector<Image>& dark,
                   const Context& context) {
    const Runner& runner = Runner::of(context);
    Device& device = runner.device();
    auto* gpu = dynamic_cast<GpuDevice*>(&device);
    const int64_t pixel_bytes = int64_t{frames_} * size_of(type) + 8 * std::ssize(dark) +
                                4 * (slots_ + (gpu ? gpu_engine_maps : 0));
    const int64_t budget =
        runner.memory() > 0 ? runner.memory() : device.free_bytes() + device.pool().idle_bytes();
    if (size_[0] * size_[1] > budget / pixel_bytes) {
      fail<OutOfMemory>(
          "{}: it needs {:.0f} bytes, and has {}; lower frames, average or backlog", stream_name,
          static_cast<double>(size_[0] * size_[1]) * static_cast<double>(pixel_bytes), budget);
    }
    totals_.peak_bytes = size_[0] * size_[1] * pixel_bytes;
    totals_.tiles = 1;

    const auto ring = [&](PixelType of, int64_t depth) {
      const Format format{{.size = {size_[0], size_[1], depth}}, of};
      return format.tile(device.pool().take(format.bytes_in(format.whole())), format.whole());
    };
    SpeckleEngine::Setup setup{windows,
                               {ring(type, frames_)},
                               ring(PixelType::float32, slots_),
                               recipe_.average,
                               context.threads()};
    for (const Image& image : dark) {
      const Tile& tile = setup.inputs.emplace_back(ring(PixelType::float64, 1));
      device.upload(image.to_vector<double>(context).data(), tile.buffer);
    }
    engine_ =
        gpu ? make_gpu_engine(std::move(setup), *gpu, totals_) : make_cpu_engine(std::move(setup));
  }

  template <class T>
  void settle_stride(Rows<T>& rows, std::string_view which) const {
    if (!rows.first || rows.stride == 0) rows.stride = size_[0];
    if (rows.stride >= size_[0] && std::in_range<std::int32_t>(rows.stride)) return;
    fail("{}: the stride of the {} is {}, and a row has {} pixels", stream_name, which, rows.stride,
         size_[0]);
  }

  void check_region_flow(const SpeckleMap& map) const {
    if (map.region_flow.empty() || map.region_flow.size() >= region_count_) return;
    fail("{}: there are {} regions, and room for the flow of {}", stream_name, region_count_,
         map.region_flow.size());
  }

  /// Waits until `is_ready` and the end is free. Another call at the same end is soon over, so it
  /// does not use up the patience.
  template <class Ready>
  bool take_turn(std::optional<Turn>& turn, Lock& lock, End& end, const Ready& is_ready,
                 const Patience& patience) {
    check_not_negative(stream_name, "the timeout", patience.timeout.count());
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                             std::min<decltype(patience.timeout)>(
                                                 patience.timeout, std::chrono::years(100)));
    while (true) {
      if (changed_.wait_until(lock, patience.stop, deadline, is_ready)) {
        turn.emplace(changed_, lock, end);
      }
      if (patience.stop.stop_requested()) fail<Cancelled>("{}: cancelled", stream_name);
      if (!turn || is_ready()) return turn.has_value();
      turn.reset();  // the calls ahead took the map, or the room
    }
  }

  template <class Work>
  void unlocked(Lock& lock, const Work& work) {
    lock.unlock();
    Statistics done;
    const Stopwatch stopwatch;
    work(done);
    done.compute_seconds = stopwatch.seconds();
    lock.lock();
    add_counts(done, totals_);
  }

  const Index size_;
  const int frames_;
  const int64_t backlog_;
  const bool waits_;
  int64_t slots_ = 0;
  std::unique_ptr<SpeckleEngine> engine_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  MapRecipe recipe_;
  std::size_t region_count_ = 0;
  SpeckleCounts counts_;
  Statistics totals_;
  End inward_;
  End outward_;
};

SpeckleStream::SpeckleStream(int64_t width, int64_t height, PixelType type,
                             const SpeckleStreamOptions& options, const Context& context)
    : state_(std::make_unique<State>(Index{width, height, 1}, type, options, context)) {}

SpeckleStream::~SpeckleStream() = default;

bool SpeckleStream::push(Rows<const void> frame, const Patience& patience) {
  return state_->push(frame, patience);
}

std::optional<int64_t> SpeckleStream::pull(const SpeckleMap& map, const Patience& patience) {
  return state_->pull(map, patience);
}

void SpeckleStream::set_regions(std::span<const Region> regions) {
  state_->set_regions(regions);
}

void SpeckleStream::set_colour_range(double lower, double upper) {
  state_->set_colour_range(lower, upper);
}

SpeckleCounts SpeckleStream::counts() const {
  return state_->counts();
}

Statistics SpeckleStream::statistics() const {
  return state_->statistics();
}

}  // namespace voxlane
