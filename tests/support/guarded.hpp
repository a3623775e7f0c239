#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "exec/runner.hpp"

namespace voxlane::test {

/// Fills each buffer with NaN before use, and puts guard bytes on both sides of it.
///
/// With VOXLANE_TEST_UNGUARDED set, and under ASan, it allocates the exact size instead, unpooled
/// and unwritten, so that a memory checker sees every stray access.
class GuardedRunner final : public Runner {
 public:
  explicit GuardedRunner(const ContextOptions& options, bool fuses = true);

  /// Fails the test if a guard of any buffer so far has changed.
  void check_guards();

  /// The most bytes that have really been held at once.
  int64_t most_held() const { return most_held_; }

 private:
  Buffer allocate(int64_t bytes, int64_t spare) override;
  Buffer guarded(int64_t bytes, int64_t spare);
  Plan plan(const Request& request) override;

  bool fuses_;
  std::vector<Buffer> guards_;
  std::shared_ptr<std::atomic<int64_t>> held_ = std::make_shared<std::atomic<int64_t>>();
  int64_t most_held_ = 0;
};

}  // namespace voxlane::test
