#include "live_speckle.hpp"

#include <algorithm>

#include "voxlane/error.hpp"

namespace voxlane::viewer {
namespace {

using namespace std::chrono_literals;

constexpr auto frame_period = std::chrono::nanoseconds(1s) / 30;
constexpr auto watched_for = 2s;

/// From 0 to a little over the 99th percentile of what is measured.
LiveSpeckle::Range range_of(std::vector<float> flow) {
  std::erase(flow, 0.F);
  if (flow.empty()) return {0, 1};
  const auto high = flow.begin() + std::ssize(flow) * 99 / 100;
  std::ranges::nth_element(flow, high);
  return {0, 1.1 * *high};
}

}  // namespace

LiveSpeckle::LiveSpeckle(const FrameSource& source, const Context& context)
    : source_(source), context_(context) {
  run_with(first_settings());
  feeder_ = std::jthread(std::bind_front(&LiveSpeckle::feed, this));
}

LiveSpeckle::Settings LiveSpeckle::first_settings() const {
  const SpeckleContrastOptions& given = source_.options.contrast;
  return {given.window.value_or(given.frames > 1 ? 1 : 7), given.average};
}

LiveSpeckle::Run LiveSpeckle::run_with(const Settings& settings) {
  const std::lock_guard lock(mutex_);
  if (run_.stream && run_.settings == settings) return run_;
  SpeckleStreamOptions options = source_.options;
  options.contrast.window = settings.window;
  options.contrast.average = settings.average;
  options.backlog = 1;  // so the map that waits is always the newest
  const auto stream = std::make_shared<SpeckleStream>(source_.size[0], source_.size[1],
                                                      source_.type, options, context_);
  if (run_.stream) earlier_runs_ = combined(earlier_runs_, run_.stream->statistics());
  run_ = {settings, stream, frames_};
  return run_;
}

void LiveSpeckle::wait_for_turn(const std::stop_token& stop) {
  do {
    std::this_thread::sleep_until(next_turn_);
    next_turn_ = std::max(next_turn_ + frame_period, Clock::now());
  } while (!stop.stop_requested() && Clock::now() > last_watched_.load() + watched_for);
}

void LiveSpeckle::feed(const std::stop_token& stop) {
  const auto take = [&](const void* frame) {
    if (!source_.is_live) wait_for_turn(stop);
    if (stop.stop_requested()) throw Cancelled("the viewer has stopped");
    std::unique_lock lock(mutex_);
    const auto stream = run_.stream;
    ++frames_;
    lock.unlock();
    stream->push({frame});
  };
  try {
    do source_.play(take);
    while (!source_.is_live);
    throw Error("the frames have ended");
  } catch (const std::exception& error) {
    const std::lock_guard lock(mutex_);
    failure_ = error.what();
  }
}

std::optional<LiveSpeckle::Map> LiveSpeckle::next(const Settings& settings,
                                                  std::span<const Region> regions,
                                                  const std::optional<Range>& range) {
  const std::lock_guard reading(reader_mutex_);
  last_watched_ = Clock::now();
  const Run run = run_with(settings);
  run.stream->set_regions(regions);
  if (range) run.stream->set_colour_range((*range)[0], (*range)[1]);

  const auto pixels = static_cast<std::size_t>(source_.size[0] * source_.size[1]);
  Map map{0, std::vector<std::uint32_t>(pixels), std::vector<double>(regions.size()), {}};
  std::vector<float> flow(range ? 0 : pixels);
  SpeckleMap wanted{.region_flow = map.region_flow};
  if (range) {
    wanted.colours = {map.colours.data()};
  } else {
    wanted.flow = {flow.data()};
  }
  const auto frame = run.stream->pull(wanted, {1s});
  if (!frame) {
    const std::lock_guard lock(mutex_);
    if (!failure_.empty()) throw Error(failure_);
    return {};
  }
  map.frame = run.first_frame + *frame;
  map.range = range ? *range : range_of(flow);
  // The stream needs the range before it colours a map, so this one is coloured here.
  const auto palette = speckle_palette();
  for (std::size_t i = 0; i < flow.size(); ++i) {
    const double place = std::min(256 * flow[i] / map.range[1], 255.0);
    map.colours[i] = flow[i] > 0 ? palette[static_cast<std::size_t>(place)] : 0;
  }
  return map;
}

Statistics LiveSpeckle::statistics() const {
  const std::lock_guard lock(mutex_);
  return combined(earlier_runs_, run_.stream->statistics());
}

}  // namespace voxlane::viewer
