#pragma once

#include <chrono>

namespace voxlane::cli {

/// One line on standard error, if that is a terminal, for work that takes more than a moment.
class ProgressBar {
 public:
  /// `done` goes from 0 to 1, and may then start again.
  void show(double done);
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point started_;
  Clock::time_point next_drawing_;
  double done_ = 1;
  bool is_drawn_ = false;
};

}  // namespace voxlane::cli
