// The public calls that compute.

#include "voxlane/context.hpp"

#include "core/check.hpp"
#include "exec/runner.hpp"

namespace voxlane {
namespace {

Device& chosen_device(const std::string& name) {
  if (!name.empty()) return open_device(name);
  const std::string preset = os::environment("VOXLANE_DEVICE");
  if (preset.empty()) return open_device("auto");
  try {
    return open_device(preset);
  } catch (const Error& error) {
    fail("VOXLANE_DEVICE: {}", error.what());
  }
}

}  // namespace

Context::Context(const ContextOptions& options)
    : runner_(std::make_shared<Runner>(chosen_device(options.device), options)) {}

const DeviceInfo& Context::device() const {
  return runner_->device().info();
}

int Context::threads() const {
  return runner_->threads();
}

Statistics Context::statistics() const {
  return runner_->statistics();
}

Image Image::evaluate(const Context& context) const {
  return Node::holding(node_->format, Runner::of(context).evaluate(*node_));
}

void Image::copy_to(std::span<std::byte> destination, const Context& context) const {
  if (std::ssize(destination) != byte_count()) {
    fail("copy_to: the image has {} bytes, and the destination {}", byte_count(),
         destination.size());
  }
  if (reinterpret_cast<std::uintptr_t>(destination.data()) % size_of(type()) != 0) {
    fail("copy_to: the destination is not aligned for {}", name_of(type()));
  }
  Runner::of(context).evaluate_into(*node_, destination.data());
}

}  // namespace voxlane
