#include "exec/overlap.hpp"

#include <tbb/task_arena.h>

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

namespace voxlane {
namespace {

using std::int64_t;

class Relay {
 public:
  Relay(int64_t count, std::size_t phases, Monitor& monitor)
      : count_(count), done_(phases), monitor_(monitor) {}

  /// Takes every tile through phase number `phase`.
  void run(std::size_t phase, const Phase& work) {
    for (int64_t tile = 0; tile < count_; ++tile) {
      wait_until([&] {
        return (phase == 0 || done_[phase - 1] > tile) &&
               (phase + 1 == done_.size() || done_[phase + 1] >= tile - 1);
      });
      work(tile);
      const std::scoped_lock lock(mutex_);
      ++done_[phase];
      changed_.notify_all();
    }
  }

  void wait_for_the_end() {
    wait_until([&] { return done_.back() == count_; });
  }

  /// Runs `work`, and stops the other threads if it throws.
  void guard(const std::function<void()>& work) noexcept {
    try {
      work();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!error_) error_ = std::current_exception();
      monitor_.stop();
      changed_.notify_all();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void wait_until(const std::function<bool()>& ready) {
    for (bool is_ready = false; !is_ready; monitor_.poll()) {
      std::unique_lock lock(mutex_);
      is_ready =
          changed_.wait_for(lock, std::chrono::milliseconds(20), [&] { return error_ || ready(); });
    }
  }

  int64_t count_;
  /// The tiles that each phase has finished.
  std::vector<int64_t> done_;
  Monitor& monitor_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::exception_ptr error_;
};

}  // namespace

void run_overlapped(int64_t count, const Phase& load, const Phase& compute, const Phase& store,
                    Monitor& monitor) {
  std::vector<const Phase*> phases{&load, &compute, &store};
  std::erase_if(phases, [](const Phase* phase) { return !*phase; });
  Relay relay(count, phases.size(), monitor);
  {
    // One for both, so that its workers go from one's copy to the other's without a sleep.
    const int limit = tbb::this_task_arena::max_concurrency();
    tbb::task_arena arena(std::max(limit, 2), 2);
    std::vector<std::jthread> threads;
    relay.guard([&] {
      for (std::size_t i = 0; i < phases.size(); ++i) {
        if (phases[i] == &compute) continue;
        threads.emplace_back(
            [&, i] { relay.guard([&] { arena.execute([&] { relay.run(i, *phases[i]); }); }); });
      }
      if (compute) relay.run(load ? 1 : 0, compute);
      relay.wait_for_the_end();
    });
  }
  relay.rethrow();
}

}  // namespace voxlane
