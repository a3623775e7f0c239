#include "exec/monitor.hpp"

#include <algorithm>
#include <cmath>

#include "voxlane/error.hpp"

namespace voxlane {
namespace {

constexpr double least_news = 0.01;

}  // namespace

Monitor::Monitor(const std::function<bool(double)>& callback, double total)
    : callback_(callback), total_(total) {
  call(0);
}

void Monitor::start_part(double weight) {
  before_part_ += part_;
  part_ = weight;
  poll();
}

void Monitor::report(double share) {
  if (stopped_) throw Cancelled("cancelled");
  if (!callback_ || std::this_thread::get_id() != owner_) return;
  // 1 is for the very end.
  const double done =
      std::clamp((before_part_ + share * part_) / total_, done_, std::nextafter(1.0, 0.0));
  if (done >= done_ + least_news || since_call_.seconds() >= interval_seconds) call(done);
}

void Monitor::finish() {
  call(1);
}

void Monitor::call(double done) {
  done_ = done;
  since_call_ = {};
  if (!callback_ || callback_(done)) return;
  stop();
  throw Cancelled("cancelled");
}

}  // namespace voxlane
