#include "exec/runner.hpp"

#include <tbb/info.h>

#include "core/check.hpp"
#include "core/stopwatch.hpp"
#include "graph/interleave.hpp"

namespace voxlane {
namespace {

bool on_host(const Buffer& buffer) {
  return buffer.device == &cpu_device();
}

void download(const Buffer& source, void* destination, Statistics& counts) {
  source.device->download(source, destination);
  if (!on_host(source)) counts.downloaded_bytes += source.bytes;
}

Buffer host_copy(const Buffer& source, Statistics& counts) {
  if (on_host(source)) return source;
  Buffer copy = cpu_device().pool().take(source.bytes);
  download(source, copy.host(), counts);
  return copy;
}

void transfer(const Buffer& source, const Buffer& destination, Statistics& counts) {
  if (on_host(destination)) return download(source, destination.host(), counts);
  destination.device->upload(host_copy(source, counts).host(), destination);
  counts.uploaded_bytes += destination.bytes;
}

}  // namespace

Runner::Runner(Device& device, const ContextOptions& options)
    : device_(device), memory_budget_(options.memory) {
  if (options.memory < 0) fail("the memory budget cannot be negative: {}", options.memory);
  if (options.threads < 0) fail("the thread count cannot be negative: {}", options.threads);
  if (options.threads > 0) {
    arena_ = std::make_unique<tbb::task_arena>(
        std::min(options.threads, tbb::info::default_concurrency()));
  }
}

int Runner::threads() const {
  return arena_ ? arena_->max_concurrency() : Cpu::threads();
}

Statistics Runner::statistics() const {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

Buffer Runner::evaluate(const Node& node) {
  Buffer voxels;
  measure([&](Statistics& counts) { voxels = execute(node, counts); });
  return voxels;
}

void Runner::evaluate_into(const Node& node, void* destination) {
  measure([&](Statistics& counts) {
    const Buffer voxels = node.op ? execute(node, counts) : node.voxels;
    if (node.format.components == 1) return download(voxels, destination, counts);
    merge_components(node.format, host_copy(voxels, counts).host(), destination);
  });
}

void Runner::measure(const std::function<void(Statistics&)>& work) {
  const Stopwatch stopwatch;
  Statistics counts;
  if (arena_) {
    arena_->execute([&] { work(counts); });
  } else {
    work(counts);
  }
  const std::scoped_lock lock(mutex_);
  totals_.compute_seconds += stopwatch.seconds() - counts.compile_seconds;
  totals_.compile_seconds += counts.compile_seconds;
  totals_.uploaded_bytes += counts.uploaded_bytes;
  totals_.downloaded_bytes += counts.downloaded_bytes;
  totals_.kernel_launches += counts.kernel_launches;
  totals_.tiles += counts.tiles;
  totals_.peak_bytes = std::max(totals_.peak_bytes, counts.peak_bytes);
}

Buffer Runner::execute(const Node& node, Statistics& counts) {
  const Plan plan = make_plan(node, node.format.whole(), device_);
  if (memory_budget_ > 0 && plan.peak_bytes > memory_budget_) {
    fail<OutOfMemory>("this needs {} bytes on {}, and the memory budget is {}", plan.peak_bytes,
                      device_.info().name, memory_budget_);
  }
  std::vector<Tile> results;
  for (const Step& step : plan.steps) {
    std::vector<Tile> inputs;
    inputs.reserve(step.inputs.size());
    for (const std::size_t input : step.inputs) inputs.push_back(results[input]);
    results.push_back(step.node->op ? compute(step, std::move(inputs), counts)
                                    : fetch(step, counts));
    for (const std::size_t dead : step.releases) results[dead].buffer = {};
  }
  device_.finish();
  ++counts.tiles;
  counts.peak_bytes = plan.peak_bytes;
  return results.back().buffer;
}

Tile Runner::fetch(const Step& step, Statistics& counts) {
  const Format& format = step.node->format;
  Tile source = format.tile(step.node->voxels, format.whole());
  if (source.buffer.device == &device_) return source;

  Tile copy = format.tile(allocate(step.bytes), step.box);
  const int64_t start = source.offset_of(step.box.start) * size_of(format.type);
  for (int component = 0; component < format.components; ++component) {
    const Buffer plane = copy.plane(component).buffer;
    transfer(source.plane(component).buffer.part(start, plane.bytes), plane, counts);
  }
  return copy;
}

Tile Runner::compute(const Step& step, std::vector<Tile> inputs, Statistics& counts) {
  const Op& op = *step.node->op;
  const auto run = [&](std::span<const Tile> from, const Tile& to) {
    if (auto* device = dynamic_cast<GpuDevice*>(&device_)) {
      Gpu gpu(*device, counts);
      op.run(gpu, from, to);
    } else {
      Cpu cpu(counts);
      op.run(cpu, from, to);
    }
  };
  Tile output = step.node->format.tile(allocate(step.bytes), step.box);
  if (op.mixes_components()) {
    run(inputs, output);
    return output;
  }
  std::vector<Tile> planes = inputs;
  for (int component = 0; component < output.components; ++component) {
    for (std::size_t i = 0; i < inputs.size(); ++i) planes[i] = inputs[i].plane(component);
    run(planes, output.plane(component));
  }
  return output;
}

}  // namespace voxlane
