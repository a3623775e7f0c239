#pragma once

#include <array>
#include <memory>

#include "device/tile.hpp"

namespace voxlane {

/// A GPU's queue for transfers and kernels, which run in order, and beside other channels'.
class Channel {
 public:
  virtual ~Channel() = default;

  /// These only queue. Host memory must be pinned, and stay as it is until wait() returns.
  virtual void upload(const void* source, const Buffer& destination) = 0;
  virtual void download(const Buffer& source, void* destination) = 0;
  virtual void copy(const Buffer& source, const Buffer& destination) = 0;

  virtual void wait() = 0;
};

/// A channel and its pinned memory. Both are slow to make, so the device keeps them for reuse.
struct Lane {
  std::unique_ptr<Channel> channel;
  std::array<Buffer, 2> staging{};
};

}  // namespace voxlane
