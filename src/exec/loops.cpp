#include "exec/loops.hpp"

#include <algorithm>
#include <cmath>

#include "core/os.hpp"
#include "exec/spill.hpp"

namespace voxlane {
namespace {

/// Of the progress shown. A loop takes many passes, and what follows it most often few.
constexpr double share_of_loops = 0.9;

Store store_off_the_device(const Format& format, const Device& device) {
  const int64_t bytes = format.bytes_in(format.whole());
  // On the CPU, the budget is what host memory may hold.
  if (&device != &cpu_device() && bytes <= os::available_memory() / 4) {
    return {format.whole(), cpu_device().pool().take(bytes)};
  }
  check_spill_room(bytes);
  return spill_file(format, format.whole());
}

}  // namespace

Loops::Loops(const Request& request, Device& device, const ContextOptions& options,
             Evaluate evaluate)
    : request_(request), device_(device), options_(options), evaluate_(std::move(evaluate)) {
  std::vector<Step> loops = order(request.outputs).steps;
  std::erase_if(loops, [](const Step& step) { return !step.node->loop; });
  if (loops.empty()) return;

  // The other half is for the round under way.
  const int64_t free = device.free_bytes() + device.pool().idle_bytes();
  room_ = (request.budget > 0 ? std::min(request.budget, free) : free) / 2;
  loop_share_ = share_of_loops / static_cast<double>(loops.size());
  for (const Step& step : loops) {
    const Node& node = *step.node;
    if (options.explain) {
      options.explain(
          fmt::format("{} runs first, in rounds that are planned as they come\n", node.name));
    }
    results_.emplace(&node, result_of(node));
  }
  done_ = share_of_loops;
}

Request Loops::rest() const {
  Request request = request_;
  request.loop_results = &results_;
  request.held_bytes = held_bytes();
  if (request.budget > 0) request.budget -= request.held_bytes;
  return request;
}

ProgressCallback Loops::progress_of_rest() const {
  if (!options_.progress) return {};
  return [this](double done) { return options_.progress(std::lerp(done_, 1.0, done)); };
}

Image Loops::result_of(const Node& node) {
  try {
    return node.loop(node.input_images(), *this);
  } catch (const OutOfMemory&) {
    if (room_ == 0) throw;
  }
  // A round needed more than its half.
  room_ = 0;
  return result_of(node);
}

Image Loops::keep(const Image& image) {
  const Format& format = Node::of(image).format;
  if (held_bytes() + image.byte_count() > room_) {
    const Store store = store_off_the_device(format, device_);
    run_round(image, Delivery::interleaved, &store);
    return Node::holding(format, store);
  }
  const Store store = run_round(image, Delivery::kept, nullptr)[0];
  std::erase_if(held_, [](const auto& each) { return each.first.expired(); });
  if (store.buffer.device == &device_) held_.emplace_back(store.buffer.memory, image.byte_count());
  return Node::holding(format, store);
}

std::vector<double> Loops::read(const Image& image) {
  const Store store{Node::of(image).format.whole(), cpu_device().pool().take(image.byte_count())};
  run_round(image, Delivery::memory, &store);
  const auto* values = reinterpret_cast<const double*>(store.buffer.host());
  return {values, values + image.byte_count() / sizeof(double)};
}

void Loops::report(double done) {
  const auto finished = static_cast<double>(results_.size());
  done_ = std::clamp((finished + std::min(done, 1.0)) * loop_share_, done_, share_of_loops);
}

std::vector<Store> Loops::run_round(const Image& image, Delivery delivery,
                                    const Store* destination) {
  const std::array outputs{&Node::of(image)};
  Request request = rest();
  request.outputs = outputs;
  request.delivery = delivery;
  return evaluate_(request, destination, [this](double /*done*/) {
    return !options_.progress || options_.progress(done_);
  });
}

int64_t Loops::held_bytes() const {
  int64_t sum = 0;
  for (const auto& [memory, bytes] : held_) sum += memory.expired() ? 0 : bytes;
  return sum;
}

}  // namespace voxlane
