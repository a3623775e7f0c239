#pragma once

#include <tbb/task_arena.h>

#include <functional>
#include <memory>
#include <mutex>

#include "exec/plan.hpp"
#include "voxlane/context.hpp"

namespace voxlane {

/// What a Context points at: it carries out plans on one device, and keeps count.
class Runner {
 public:
  Runner(Device& device, const ContextOptions& options);
  virtual ~Runner() = default;

  static Runner& of(const Context& context) { return *context.runner_; }
  static Context as_context(std::shared_ptr<Runner> runner) { return Context(std::move(runner)); }

  /// The node's voxels, finished, on this runner's device.
  Buffer evaluate(const Node& node);

  /// The node's voxels in host memory, with their components side by side.
  void evaluate_into(const Node& node, void* destination);

  Device& device() const { return device_; }
  int threads() const;
  Statistics statistics() const;

 protected:
  /// Memory for one step's result. The tests put guard bytes around it.
  virtual Buffer allocate(int64_t bytes) { return device_.pool().take(bytes); }

 private:
  /// Runs `work` on this runner's threads, and adds what it counts and its time to the totals.
  void measure(const std::function<void(Statistics&)>& work);

  Buffer execute(const Node& node, Statistics& counts);
  Tile fetch(const Step& step, Statistics& counts);
  Tile compute(const Step& step, std::vector<Tile> inputs, Statistics& counts);

  Device& device_;
  int64_t memory_budget_;
  std::unique_ptr<tbb::task_arena> arena_;  // null for the caller's own
  mutable std::mutex mutex_;
  Statistics totals_;
};

}  // namespace voxlane
