#include "device/cuda/driver.hpp"

#include <algorithm>
#include <array>

#include "core/check.hpp"
#include "device/gpu_device.hpp"

namespace voxlane::cuda {
namespace {

/// After one of these, every later call in the process fails too.
constexpr std::array lasting_errors{
    CUDA_ERROR_ILLEGAL_ADDRESS,      CUDA_ERROR_LAUNCH_TIMEOUT,
    CUDA_ERROR_CONTEXT_IS_DESTROYED, CUDA_ERROR_ASSERT,
    CUDA_ERROR_HARDWARE_STACK_ERROR, CUDA_ERROR_ILLEGAL_INSTRUCTION,
    CUDA_ERROR_MISALIGNED_ADDRESS,   CUDA_ERROR_INVALID_ADDRESS_SPACE,
    CUDA_ERROR_INVALID_PC,           CUDA_ERROR_LAUNCH_FAILED};

}  // namespace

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
  if (std::ranges::count(lasting_errors, result) == 0) throw Error(message);
  fail("{}; start a new process, or use device cpu in this one", message);
}

Current::Current(CUcontext context) : pop_(driver().cuCtxPopCurrent) {
  check(driver().cuCtxPushCurrent(context), "to enter its context");
}

}  // namespace voxlane::cuda
