// The public calls that compute.

#include "voxlane/context.hpp"

#include <algorithm>
#include <cstring>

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

/// Whether `node` is made from an image that shares any of `memory`.
bool reads_from(const Node& node, std::span<const std::byte> memory) {
  return std::ranges::any_of(order(std::array{&node}).steps, [&](const Step& step) {
    const Buffer& voxels = step.node->voxels.buffer;
    return voxels.device == &cpu_device() &&
           std::less<>{}(voxels.host(), memory.data() + memory.size()) &&
           std::less<>{}(memory.data(), voxels.host() + voxels.bytes);
  });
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

std::shared_ptr<void> Context::allocate_pinned(std::int64_t bytes) const {
  if (bytes < 1) fail("allocate_pinned: the size must be positive, not {}", bytes);
  return runner_->device().allocate_pinned(bytes);
}

Image Image::evaluate(const Context& context) const {
  return voxlane::evaluate({*this}, context)[0];
}

std::vector<Image> evaluate(const std::vector<Image>& images, const Context& context) {
  std::vector<const Node*> nodes;
  nodes.reserve(images.size());
  for (const Image& image : images) nodes.push_back(&Node::of(image));
  std::vector<Image> results;
  for (Store& voxels : Runner::of(context).evaluate(nodes)) {
    results.push_back(Node::holding(nodes[results.size()]->format, std::move(voxels)));
  }
  return results;
}

void stream_out(const Image& image, const VoxelSink& sink, const Context& context) {
  if (!sink) fail("stream_out: the sink is empty");
  const Node& node = Node::of(image);
  int64_t next = 0;
  const auto write = [&](int64_t first, std::span<const std::byte> voxels) {
    ensure(first == next, "voxels out of order");
    next += std::ssize(voxels) / node.format.voxel_bytes();
    sink(voxels);
  };
  Runner::of(context).deliver(node, Delivery::stream, {.box = node.format.whole(), .write = write});
}

void Image::copy_to(std::span<std::byte> destination, const Context& context) const {
  if (std::ssize(destination) != byte_count()) {
    fail("copy_to: the image has {} bytes, and the destination {}", byte_count(),
         destination.size());
  }
  if (reinterpret_cast<std::uintptr_t>(destination.data()) % size_of(type()) != 0) {
    fail("copy_to: the destination is not aligned for {}", name_of(type()));
  }
  const Format& format = node_->format;
  Store store{format.whole()};
  Delivery delivery = Delivery::memory;
  if (format.components == 1) {
    store.buffer = {&cpu_device(), {destination.data(), [](void*) {}}, 0, byte_count()};
  } else {
    delivery = Delivery::interleaved;
    store.write = [&](int64_t first, std::span<const std::byte> voxels) {
      std::byte* const to = destination.data() + first * format.voxel_bytes();
      parallel_blocks(Box::whole({std::ssize(voxels), 1, 1}), {1 << 18, 1, 1}, [&](const Box& run) {
        std::memcpy(to + run.start[0], voxels.data() + run.start[0], run.size[0]);
      });
    };
  }
  if (reads_from(*node_, destination)) {
    delivery = Delivery::over_the_input;
    if (node_->voxels.buffer.device) {
      std::memmove(destination.data(), node_->voxels.buffer.host(), destination.size());
      return;
    }
  }
  Runner::of(context).deliver(*node_, delivery, store);
}

}  // namespace voxlane
