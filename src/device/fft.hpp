#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "device/tile.hpp"

namespace voxlane {

/// `batch` arrays of complex values, one after another. A value is two reals, and x runs fastest.
struct FftShape {
  /// Only z may be 1.
  Index size;
  int64_t batch;
  PixelType real;

  int rank() const { return size[2] == 1 ? 2 : 3; }
  int64_t bytes() const { return Box::whole(size).count() * batch * 2 * size_of(real); }
  bool operator==(const FftShape&) const = default;
};

/// A library's transform of one shape, for one thread at a time.
class FftPlan {
 public:
  virtual ~FftPlan() = default;
  virtual void queue(const Buffer& values, const Buffer& work) = 0;
};

/// The side of a GpuDevice that does Fourier transforms.
class FftDevice {
 public:
  virtual ~FftDevice() = default;

  /// Queues the forward transform of `values`, in place and unscaled, in order with the kernels.
  /// `work` is as long, and is overwritten. Throws Error if the library is missing.
  void transform(const FftShape& shape, const Buffer& values, const Buffer& work);

 private:
  virtual std::unique_ptr<FftPlan> plan_fft(const FftShape& shape) = 0;

  std::mutex plans_mutex_;
  /// The latest used comes first.
  std::list<std::pair<FftShape, std::unique_ptr<FftPlan>>> plans_;
};

}  // namespace voxlane
