#pragma once

#include <functional>

#include "core/box.hpp"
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
  explicit Cpu(Statistics& statistics) : statistics_(statistics) {}

  static int threads();

  void for_each_block(const Box& box, const Index& block,
                      const std::function<void(const Box&)>& body) {
    ++statistics_.kernel_launches;
    parallel_blocks(box, block, body);
  }

 private:
  Statistics& statistics_;
};

}  // namespace voxlane
