#pragma once

#include <functional>

#include "device/tile.hpp"
#include "voxlane/context.hpp"

namespace voxlane {

/// Runs `body` on each block of size `block` in `box`, on the threads of the caller's arena.
void parallel_blocks(const Box& box, const Index& block,
                     const std::function<void(const Box&)>& body);

/// Blocks of whole rows, if they are short, that are worth a task each.
Index row_blocks(const Box& box);

/// What an operation runs on when the device is the CPU. A result must not depend on threads().
class Cpu {
 public:
  /// `on_progress` hears, from any thread, the share of a pass that is done. It may throw.
  Cpu(Statistics& statistics, Buffer scratch, std::function<void(double)> on_progress)
      : statistics_(statistics),
        scratch_(std::move(scratch)),
        on_progress_(std::move(on_progress)) {}

  static int threads();

  /// The next part of the memory that Op::scratch_bytes asked for.
  template <class T>
  T* scratch(int64_t count) {
    return reinterpret_cast<T*>(scratch_.split_off(count * int64_t{sizeof(T)}).host());
  }

  void for_each_block(const Box& box, const Index& block,
                      const std::function<void(const Box&)>& body);

  /// Throws if the work is to stop. For a body that may take long.
  void poll() const { on_progress_(0); }

 private:
  Statistics& statistics_;
  Buffer scratch_;
  std::function<void(double)> on_progress_;
};

}  // namespace voxlane
