#include "signals.hpp"

#include <atomic>
#include <csignal>

namespace voxlane::cli {
namespace {

std::atomic<int> arrived = 0;

}  // namespace

HeldSignals::HeldSignals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU}) {
    // As under nohup, what is ignored stays so.
    if (std::signal(signal, [](int number) { arrived = number; }) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    } else {
      held_.push_back(signal);
    }
  }
}

HeldSignals::~HeldSignals() {
  for (const int signal : held_) std::signal(signal, SIG_DFL);
  if (has_arrived()) std::raise(arrived);
}

bool HeldSignals::has_arrived() {
  return arrived != 0;
}

}  // namespace voxlane::cli
