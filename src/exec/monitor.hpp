#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "core/stopwatch.hpp"

namespace voxlane {

/// Follows one evaluation for the context's progress callback, and stops all its threads.
class Monitor {
 public:
  /// The callback hears of each hundredth of the work, and at this interval in any case.
  static constexpr double interval_seconds = 0.05;

  /// `total` is the sum of the parts' weights.
  Monitor(const std::function<bool(double)>& callback, double total);

  /// Ends one part of the work, and starts the next. Only for the thread that made the monitor.
  void start_part(double weight);

  /// Says how much of the current part is done. Any thread may call it, and all get Cancelled once
  /// the work is to stop. Only those of the monitor's own thread reach the callback.
  void report(double share);

  /// As report, with no news.
  void poll() { report(0); }

  void stop() { stopped_ = true; }
  void finish();

 private:
  void call(double done);

  const std::function<bool(double)>& callback_;
  double total_;
  double before_part_ = 0;
  double part_ = 0;
  double done_ = 0;
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<bool> stopped_ = false;
  Stopwatch since_call_;
};

}  // namespace voxlane
