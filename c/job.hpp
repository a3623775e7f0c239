#pragma once

#include <stop_token>

#include "handles.hpp"

namespace voxlane::c {

/// The Context of one call. It stops when the call is cancelled, and adds to its handle's totals.
class Job {
 public:
  explicit Job(const Scope& scope, const std::stop_token& other_stop = {})
      : totals_(scope.context), context_(watched(scope, other_stop)) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  ~Job() {
    const Statistics counts = context_.statistics();
    totals_->uploaded_bytes += counts.uploaded_bytes;
    totals_->downloaded_bytes += counts.downloaded_bytes;
  }

  const Context& context() const { return context_; }

 private:
  static ContextOptions watched(const Scope& scope, const std::stop_token& other_stop) {
    ContextOptions options = scope.context->options;
    options.progress = [stop = scope.stop, other_stop](double /*done*/) {
      return !stop.stop_requested() && !other_stop.stop_requested();
    };
    return options;
  }

  std::shared_ptr<OpenContext> totals_;
  Context context_;
};

/// Computes `image` where `scope` says, and gives the result a handle.
inline int evaluated_handle(const Image& image, const Scope& scope,
                            const std::stop_token& other_stop = {}) {
  const Job job(scope, other_stop);
  return open_handle(std::make_shared<Image>(image.evaluate(job.context())), scope);
}

}  // namespace voxlane::c
