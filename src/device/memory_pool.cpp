#include "device/memory_pool.hpp"

#include <algorithm>

#include "device/device.hpp"
#include "voxlane/error.hpp"

namespace voxlane {
namespace {

/// Bounds the search for a block.
constexpr std::size_t max_idle_blocks = 256;

}  // namespace

Buffer MemoryPool::take(int64_t bytes, int64_t spare) {
  Block block = find_or_allocate(bytes, spare);
  {
    const std::scoped_lock lock(mutex_);
    live_bytes_ += block.bytes;
  }
  void* memory = block.memory.get();
  auto on_release = [this, block = std::move(block)](void*) mutable {
    give_back(std::move(block));
  };
  return {&device_, {memory, std::move(on_release)}, 0, bytes};
}

MemoryPool::Block MemoryPool::find_or_allocate(int64_t bytes, int64_t spare) {
  {
    const std::scoped_lock lock(mutex_);
    const auto fit = std::ranges::find_if(idle_, [&](const Block& block) {
      return block.bytes >= bytes && block.bytes <= bytes + bytes / 8;
    });
    if (fit != idle_.end()) {
      Block block = std::move(*fit);
      idle_.erase(fit);
      idle_bytes_ -= block.bytes;
      return block;
    }
  }
  trim(spare);
  try {
    return {device_.allocate(bytes), bytes};
  } catch (const OutOfMemory&) {
    trim(0);
    return {device_.allocate(bytes), bytes};
  }
}

void MemoryPool::give_back(Block block) {
  try {
    const std::scoped_lock lock(mutex_);
    live_bytes_ -= block.bytes;
    idle_.push_front(std::move(block));
    idle_bytes_ += idle_.front().bytes;
  } catch (const std::bad_alloc&) {
    // This runs in a destructor. The block is freed, and not kept.
  }
  // Other libraries share the device.
  trim(device_.info().memory_bytes / 4);
}

void MemoryPool::trim(int64_t bytes) {
  std::list<Block> unwanted;  // freed after the lock is dropped, since freeing can wait for a GPU
  const std::scoped_lock lock(mutex_);
  while (!idle_.empty() && (idle_bytes_ > bytes || idle_.size() > max_idle_blocks)) {
    idle_bytes_ -= idle_.back().bytes;
    unwanted.splice(unwanted.end(), idle_, std::prev(idle_.end()));
  }
}

int64_t MemoryPool::live_bytes() const {
  const std::scoped_lock lock(mutex_);
  return live_bytes_;
}

int64_t MemoryPool::idle_bytes() const {
  const std::scoped_lock lock(mutex_);
  return idle_bytes_;
}

}  // namespace voxlane
