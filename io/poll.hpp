#pragma once

#include <functional>
#include <utility>

namespace voxlane::io {

/// Lets a long loop, however deep among readers, reach the VoxelReader::poll of the call it serves.
class Polling {
 public:
  explicit Polling(const std::function<void()>& function)
      : outer_(std::exchange(current, &function)) {}
  Polling(const Polling&) = delete;
  Polling& operator=(const Polling&) = delete;
  ~Polling() { current = outer_; }

  static void poll() {
    if (current) (*current)();
  }

 private:
  static inline thread_local const std::function<void()>* current = nullptr;
  const std::function<void()>* outer_;
};

}  // namespace voxlane::io
