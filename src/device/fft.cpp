#include "device/fft.hpp"

#include <algorithm>

namespace voxlane {
namespace {

/// Each holds code and tables on the device, outside any budget.
constexpr std::size_t max_fft_plans = 16;

}  // namespace

void FftDevice::transform(const FftShape& shape, const Buffer& values, const Buffer& work) {
  ensure(std::min(values.bytes, work.bytes) >= shape.bytes(), "a transform leaves its buffers");
  const std::scoped_lock lock(plans_mutex_);
  const auto known = std::ranges::find(plans_, shape, [](const auto& plan) { return plan.first; });
  if (known != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, known);
  } else {
    plans_.emplace_front(shape, plan_fft(shape));
    if (plans_.size() > max_fft_plans) plans_.pop_back();
  }
  plans_.front().second->queue(values, work);
}

}  // namespace voxlane
