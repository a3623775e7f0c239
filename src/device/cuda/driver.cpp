#include "device/cuda/driver.hpp"

#include "core/check.hpp"
#include "device/gpu_device.hpp"

namespace voxlane::cuda {

const Driver& driver() {
  static const Driver* const loaded = [] {
    try {
      return new Driver;
    } catch (const Error& error) {
      fail("no usable NVIDIA driver ({})", error.what());
    }
  }();
  check_not_forked();
  return *loaded;
}

void check(CUresult result, std::string_view doing) {
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  driver().cuGetErrorString(result, &text);
  const std::string message = fmt::format("CUDA failed {}: {} ({})", doing,
                                          text ? text : "unknown error", static_cast<int>(result));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfMemory(message);
  throw Error(message);
}

Current::Current(CUcontext context) : pop_(driver().cuCtxPopCurrent) {
  check(driver().cuCtxPushCurrent(context), "to enter its context");
}

}  // namespace voxlane::cuda
