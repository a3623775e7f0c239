#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>

#include "step_rules.hpp"
#include "voxlane/measure.hpp"

namespace voxlane::viewer {

/// Applies one list of steps after another to the same image. It keeps what enters the step that
/// last changed, so that moving a slider does not repeat the steps before it.
class StepBox {
 public:
  struct Outcome {
    std::int64_t number;  ///< rises with each call
    Image image;          ///< evaluated
    /// Of what enters each step that takes a level, such as `threshold`.
    std::vector<std::optional<Summary>> entering;
  };

  StepBox(const Image& input, const ContextOptions& options);

  /// Any thread may call it. It throws Cancelled once a later call has begun, and Error at the
  /// time limit.
  Outcome apply(const std::vector<std::string>& words);

  Statistics statistics() const { return context_.statistics(); }

 private:
  using Clock = std::chrono::steady_clock;

  ContextOptions watched(ContextOptions options);
  Image compute(const std::vector<StepWords>& steps);

  const Image input_;
  const Context context_;
  std::atomic<std::int64_t> newest_ = 0;

  std::mutex mutex_;
  std::int64_t running_ = 0;
  Clock::time_point deadline_;
  std::vector<StepWords> steps_;
  std::vector<std::optional<Summary>> entering_;
  Image kept_;
  std::size_t kept_before_ = 0;  ///< the step that `kept_` enters
};

}  // namespace voxlane::viewer
