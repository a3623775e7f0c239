#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace voxlane::io {

/// `run` begins at `offset` in a sequence of blocks that are each `length` long. Calls
/// `visit(block, offset_in_block, part)` for its part in each block.
template <class T, class Visit>
void for_each_block(std::int64_t offset, std::span<T> run, std::int64_t length,
                    const Visit& visit) {
  while (!run.empty()) {
    const std::int64_t count = std::min(length - offset % length, std::ssize(run));
    visit(offset / length, offset % length, run.first(count));
    offset += count;
    run = run.subspan(count);
  }
}

}  // namespace voxlane::io
