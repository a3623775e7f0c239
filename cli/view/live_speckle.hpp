#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <thread>

#include "speckle_site.hpp"
#include "voxlane/speckle.hpp"

namespace voxlane::viewer {

/// Feeds a source's frames to a SpeckleStream, on a thread of its own, and gives the newest map.
class LiveSpeckle {
 public:
  using Range = std::array<double, 2>;

  struct Settings {
    int window;
    int average;

    bool operator==(const Settings&) const = default;
  };

  struct Map {
    std::int64_t frame;  ///< counted from the source's first
    std::vector<std::uint32_t> colours;
    std::vector<double> region_flow;
    Range range;  ///< the flows at the palette's ends
  };

  LiveSpeckle(const FrameSource& source, const Context& context);

  Settings first_settings() const;

  /// Waits a second at most. New settings start the stream afresh. With no `range`, the map's own
  /// flows give it. Throws Error if the source has failed. Any thread may call it.
  std::optional<Map> next(const Settings& settings, std::span<const Region> regions,
                          const std::optional<Range>& range);

  Statistics statistics() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Run {
    Settings settings;
    std::shared_ptr<SpeckleStream> stream;
    std::int64_t first_frame = 0;
  };

  Run run_with(const Settings& settings);
  void feed(const std::stop_token& stop);
  void wait_for_turn(const std::stop_token& stop);

  const FrameSource source_;
  const Context context_;
  std::atomic<Clock::time_point> last_watched_{};
  Clock::time_point next_turn_{};
  std::mutex reader_mutex_;

  mutable std::mutex mutex_;
  Run run_;
  std::int64_t frames_ = 0;
  Statistics earlier_runs_;
  std::string failure_;  ///< why no more frames come

  std::jthread feeder_;
};

}  // namespace voxlane::viewer
