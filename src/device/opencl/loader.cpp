#include "device/opencl/loader.hpp"

#include "core/check.hpp"
#include "device/gpu_device.hpp"

namespace voxlane::opencl {

const Loader& loader() {
  static const Loader* const loaded = [] {
    try {
      return new Loader;
    } catch (const Error& error) {
      fail("no usable OpenCL loader ({})", error.what());
    }
  }();
  check_not_forked();
  return *loaded;
}

void check(cl_int status, std::string_view doing) {
  if (status == CL_SUCCESS) return;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
    fail<OutOfMemory>("OpenCL failed {}: out of memory ({})", doing, status);
  }
  fail("OpenCL failed {}: error {}", doing, status);
}

}  // namespace voxlane::opencl
