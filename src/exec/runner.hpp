#pragma once

#include <tbb/task_arena.h>

#include <memory>
#include <mutex>

#include "exec/loops.hpp"
#include "exec/plan.hpp"
#include "voxlane/context.hpp"

namespace voxlane {

/// What a Context points at: it plans and runs evaluations on one device, and keeps count.
class Runner {
 public:
  Runner(Device& device, const ContextOptions& options);
  virtual ~Runner() = default;

  static Runner& of(const Context& context) { return *context.runner_; }
  static Context as_context(std::shared_ptr<Runner> runner) { return Context(std::move(runner)); }

  /// The nodes' voxels, finished: on this runner's device if they fit.
  std::vector<Store> evaluate(std::span<const Node* const> nodes);

  void deliver(const Node& node, Delivery delivery, const Store& destination);

  Device& device() const { return device_; }
  int threads() const;
  /// The budget; 0 for what the device has free.
  int64_t memory() const { return options_.memory; }
  const ProgressCallback& progress() const { return options_.progress; }
  Statistics statistics() const;

  /// Adds work that was done outside an evaluation.
  void count(const Statistics& work);

  /// A runner on the same device and threads, with a budget and statistics of its own.
  std::shared_ptr<Runner> with_budget(int64_t bytes, bool reports_progress) const;

 protected:
  // The tests put guard bytes around buffers, and vary the request.

  /// Device memory. If it is not in the pool, the pool first shrinks to `spare` bytes.
  virtual Buffer allocate(int64_t bytes, int64_t spare) {
    return device_.pool().take(bytes, spare);
  }
  virtual Plan plan(const Request& request) { return make_plan(request, device_); }

 private:
  std::vector<Store> run(Request request, const Store* destination);
  std::vector<Store> run_round(const Request& request, const Store* destination,
                               const ProgressCallback& progress);
  std::vector<Store> carry_out(const Plan& plan, const Request& request, const Store* destination,
                               const ProgressCallback& progress);

  Device& device_;
  ContextOptions options_;
  std::unique_ptr<tbb::task_arena> arena_;  // null for the caller's own
  mutable std::mutex mutex_;
  Statistics totals_;
};

}  // namespace voxlane
