#pragma once

#include <vector>

namespace voxlane::cli {

/// For a scope that has temporary files. Within it, a signal that would end the process is only
/// noted, so that the work can stop and clean up. The process then ends by that signal.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  static bool has_arrived();

 private:
  std::vector<int> held_;
};

}  // namespace voxlane::cli
