#pragma once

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
  GuardedRunner(const std::string& device, int threads);

  /// Fails the test if a guard of any buffer so far has changed.
  void check_guards();

 private:
  Buffer allocate(int64_t bytes) override;

  std::vector<Buffer> guards_;
};

}  // namespace voxlane::test
