#pragma once

#include <cuda.h>

#include <string_view>

#include "core/os.hpp"

namespace voxlane::cuda {

/// The CUDA driver's functions.
struct Driver {
  os::Library library{os::cuda_driver_names()};

  VOXLANE_IMPORT(cuArray3DCreate);
  VOXLANE_IMPORT(cuArrayDestroy);
  VOXLANE_IMPORT(cuCtxPopCurrent);
  VOXLANE_IMPORT(cuCtxPushCurrent);
  VOXLANE_IMPORT(cuCtxSynchronize);
  VOXLANE_IMPORT(cuDeviceGet);
  VOXLANE_IMPORT(cuDeviceGetAttribute);
  VOXLANE_IMPORT(cuDeviceGetCount);
  VOXLANE_IMPORT(cuDeviceGetName);
  VOXLANE_IMPORT(cuDevicePrimaryCtxRetain);
  VOXLANE_IMPORT(cuDeviceTotalMem);
  VOXLANE_IMPORT(cuDriverGetVersion);
  VOXLANE_IMPORT(cuFuncGetAttribute);
  VOXLANE_IMPORT(cuGetErrorString);
  VOXLANE_IMPORT(cuInit);
  VOXLANE_IMPORT(cuLaunchKernel);
  VOXLANE_IMPORT(cuMemAlloc);
  VOXLANE_IMPORT(cuMemFree);
  VOXLANE_IMPORT(cuMemFreeHost);
  VOXLANE_IMPORT(cuMemGetInfo);
  VOXLANE_IMPORT(cuMemHostAlloc);
  VOXLANE_IMPORT(cuMemcpy3DAsync);
  VOXLANE_IMPORT(cuMemcpyDtoDAsync);
  VOXLANE_IMPORT(cuMemcpyDtoHAsync);
  VOXLANE_IMPORT(cuMemcpyHtoDAsync);
  VOXLANE_IMPORT(cuModuleGetFunction);
  VOXLANE_IMPORT(cuModuleLoadData);
  VOXLANE_IMPORT(cuPointerGetAttributes);
  VOXLANE_IMPORT(cuStreamCreate);
  VOXLANE_IMPORT(cuStreamSynchronize);
  VOXLANE_IMPORT(cuTexObjectCreate);
  VOXLANE_IMPORT(cuTexObjectDestroy);
};

/// Loads the driver at the first call. Throws Error if it is missing.
const Driver& driver();

/// Throws Error or OutOfMemory, saying what voxlane was `doing`, unless `result` is a success.
void check(CUresult result, std::string_view doing);

/// Makes a context current for a scope. The calling thread may be any, with a context of its own.
class Current {
 public:
  explicit Current(CUcontext context);
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    CUcontext popped = nullptr;
    pop_(&popped);
  }

 private:
  decltype(&::cuCtxPopCurrent) pop_;
};

}  // namespace voxlane::cuda
