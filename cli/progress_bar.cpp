#include "progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

namespace voxlane::cli {
namespace {

using namespace std::chrono_literals;

constexpr int width = 30;

std::string as_clock(double seconds) {
  const long long whole = std::llround(std::ceil(seconds));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

void ProgressBar::show(double done) {
  const Clock::time_point now = Clock::now();
  if (done_ == 1) {
    started_ = now;
    next_drawing_ = now + 300ms;
  }
  done_ = done;
  if (done == 1) return clear();
  if (now < next_drawing_ || isatty(STDERR_FILENO) == 0) return;
  next_drawing_ = now + 100ms;

  const double seconds = std::chrono::duration<double>(now - started_).count();
  const std::string left = done > 0 ? as_clock(seconds * (1 - done) / done) + " left" : "";
  const std::string line =
      fmt::format("\r[{:<{}}] {:3}% {}\x1b[K", std::string(static_cast<int>(done * width), '#'),
                  width, static_cast<int>(100 * done), left);
  // A terminal that has gone is no reason to fail.
  std::fputs(line.c_str(), stderr);
  is_drawn_ = true;
}

void ProgressBar::clear() {
  if (is_drawn_) std::fputs("\r\x1b[K", stderr);
  is_drawn_ = false;
}

}  // namespace voxlane::cli
