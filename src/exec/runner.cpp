#include "exec/runner.hpp"

#include <tbb/info.h>

#include "core/check.hpp"
#include "core/stopwatch.hpp"
#include "exec/execution.hpp"

namespace voxlane {
namespace {

/// Planning thousands of steps in tiles takes seconds, in which no progress is made.
Request cancellable(Request request, const ProgressCallback& progress) {
  if (!progress) return request;
  request.poll = [&progress, since_call = Stopwatch()]() mutable {
    if (since_call.seconds() < Monitor::interval_seconds) return;
    since_call = {};
    if (!progress(0)) throw Cancelled("cancelled");
  };
  return request;
}

}  // namespace

Runner::Runner(Device& device, const ContextOptions& options) : device_(device), options_(options) {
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

void Runner::count(const Statistics& work) {
  const std::scoped_lock lock(mutex_);
  add_counts(work, totals_);
  totals_.peak_bytes = std::max(totals_.peak_bytes, work.peak_bytes);
}

std::shared_ptr<Runner> Runner::with_budget(int64_t bytes, bool reports_progress) const {
  ContextOptions options =
      reports_progress ? options_ : ContextOptions{.threads = options_.threads};
  options.memory = bytes;
  return std::make_shared<Runner>(device_, options);
}

std::vector<Store> Runner::evaluate(std::span<const Node* const> nodes) {
  if (nodes.empty()) return {};
  return run({nodes, Delivery::kept, options_.memory}, nullptr);
}

void Runner::deliver(const Node& node, Delivery delivery, const Store& destination) {
  const std::array nodes{&node};
  run({nodes, delivery, options_.memory}, &destination);
}

std::vector<Store> Runner::run(Request request, const Store* destination) {
  const Context context = as_context({this, [](Runner* /*borrowed*/) {}});
  request.context = &context;
  const auto work = [&] {
    const Loops loops(request, device_, options_, std::bind_front(&Runner::run_round, this));
    const Request rest = loops.rest();
    const ProgressCallback progress = loops.progress_of_rest();
    const Plan plan = this->plan(cancellable(rest, progress));
    if (options_.explain) options_.explain(describe(plan, device_));
    return carry_out(plan, rest, destination, progress);
  };
  return arena_ ? arena_->execute(work) : work();
}

std::vector<Store> Runner::run_round(const Request& request, const Store* destination,
                                     const ProgressCallback& progress) {
  return carry_out(plan(cancellable(request, progress)), request, destination, progress);
}

std::vector<Store> Runner::carry_out(const Plan& plan, const Request& request,
                                     const Store* destination, const ProgressCallback& progress) {
  const Stopwatch stopwatch;
  Monitor monitor(progress, plan.seconds());
  const int64_t spare = plan.budget > 0 ? plan.budget - plan.peak_bytes : MemoryPool::keep_all;
  Execution execution{plan, device_, [&](int64_t bytes) { return allocate(bytes, spare); },
                      monitor};
  for (const Step& step : plan.graph.steps) execution.stores.push_back(step.node->voxels);
  for (const Stage& stage : plan.stages) {
    run_stage(stage, &stage == &plan.stages.back() ? destination : nullptr, execution);
  }
  monitor.finish();

  // Threads count their time apart, and what they did at once counts once.
  Statistics& counts = execution.counts;
  counts.compute_seconds =
      std::min(counts.compute_seconds, stopwatch.seconds()) - counts.compile_seconds;
  std::vector<Store> results;
  results.reserve(plan.graph.outputs.size());
  for (const std::size_t output : plan.graph.outputs) results.push_back(execution.stores[output]);
  const std::scoped_lock lock(mutex_);
  add_counts(counts, totals_);
  totals_.peak_bytes = std::max(totals_.peak_bytes, request.held_bytes + plan.peak_bytes);
  return results;
}

}  // namespace voxlane
