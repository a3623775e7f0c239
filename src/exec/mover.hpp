#pragma once

#include <functional>
#include <memory>

#include "exec/store_access.hpp"

namespace voxlane {

/// Moves voxels between stores and tiles on a device, for one thread. On a GPU they go a chunk at a
/// time through pinned memory, so that the bus works on one while the host works on the next.
///
/// Transfers run beside kernels, which must be finished with a tile's buffer. Each call returns
/// when its voxels have arrived. A tile's box must be an unbroken stretch of its buffer.
class Mover {
 public:
  /// `on_progress` hears the share of a call that is done, and may throw.
  Mover(Device& device, int64_t budget, std::function<void(double)> on_progress);
  Mover(const Mover&) = delete;
  Mover& operator=(const Mover&) = delete;
  ~Mover();

  void load(StoreAccess& source, const Tile& tile);
  void store(const Tile& tile, StoreAccess& destination);

  /// Copies to.box between two tiles on the device.
  void carry(const Tile& from, const Tile& to);

  /// What has crossed the bus, and the time taken without that of files.
  const Statistics& counts() const { return counts_; }

 private:
  /// Calls `body` for each chunk of `box`, with its number.
  void for_each_chunk(const StoreAccess& access, const Box& box,
                      const std::function<void(const Box&, int64_t)>& body);

  /// The part of the store that is `box`, if the bus can reach it as it is.
  std::optional<Tile> pinned(const StoreAccess& access, const Box& box) const;
  Tile staging(const Format& format, const Box& box, int64_t number);
  void upload(const Tile& host, const Tile& tile);
  void download(const Tile& tile, const Tile& host);
  Channel& channel();

  /// Null for the CPU.
  GpuDevice* gpu_;
  int64_t chunk_bytes_;
  std::function<void(double)> on_progress_;
  std::unique_ptr<Lane> lane_;
  Statistics counts_;
};

/// The most bytes that go through host memory in one piece under a budget, which may be 0.
int64_t chunk_bytes(int64_t budget);

}  // namespace voxlane
