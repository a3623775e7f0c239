#pragma once

#include "core/stopwatch.hpp"
#include "voxlane/context.hpp"

namespace voxlane {

/// Counts seconds, but not those in which kernels are compiled.
class WorkTimer {
 public:
  explicit WorkTimer(const Context& context) : context_(context) {}

  double seconds() const {
    return std::max(watch_.seconds() - (context_.statistics().compile_seconds - compiled_), 0.0);
  }

 private:
  Context context_;
  double compiled_ = context_.statistics().compile_seconds;
  Stopwatch watch_;
};

}  // namespace voxlane
