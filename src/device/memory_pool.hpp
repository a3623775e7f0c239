#pragma once

#include <limits>
#include <list>
#include <memory>
#include <mutex>

#include "device/tile.hpp"

namespace voxlane {

/// Keeps released memory for the next request: a GPU allocation, or the page faults of a host
/// one, can take longer than the filter that fills it.
class MemoryPool {
 public:
  explicit MemoryPool(Device& device) : device_(device) {}

  static constexpr int64_t keep_all = std::numeric_limits<int64_t>::max();

  /// The memory returns to the pool with the buffer's last copy. If it has to be allocated, the
  /// pool is first trimmed to `spare` bytes. Throws OutOfMemory.
  Buffer take(int64_t bytes, int64_t spare = keep_all);

  /// Frees the longest-unused memory until at most `bytes` lie idle.
  void trim(int64_t bytes);

  /// Bytes in buffers that are still in use.
  int64_t live_bytes() const;
  int64_t idle_bytes() const;

 private:
  struct Block {
    std::shared_ptr<void> memory;
    int64_t bytes;
  };

  Block find_or_allocate(int64_t bytes, int64_t spare);
  void give_back(Block block);

  Device& device_;
  mutable std::mutex mutex_;
  std::list<Block> idle_;  // most recently used first
  int64_t live_bytes_ = 0;
  int64_t idle_bytes_ = 0;
};

}  // namespace voxlane
