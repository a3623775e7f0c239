#include "device/opencl/loader.hpp"

#include "core/check.hpp"
#include "device/gpu_device.hpp"

namespace voxlane::opencl {
namespace {

/// Of the errors that a sound program can meet. OpenCL has no texts for them.
std::string_view meaning_of(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE:
      return " (the device is not available)";
    case CL_OUT_OF_RESOURCES:
      return " (the device is out of resources, or was reset)";
    case CL_IMAGE_FORMAT_NOT_SUPPORTED:
      return " (the device has no textures of single floats; use device cpu)";
    case CL_INVALID_WORK_GROUP_SIZE:
      return " (the device cannot run 256 work-items of this kernel; use device cpu)";
    default:
      return "";
  }
}

}  // namespace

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
  fail("OpenCL failed {}: error {}{}", doing, status, meaning_of(status));
}

void check_allocation(cl_int status, std::string_view doing) {
  check(status == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status, doing);
}

}  // namespace voxlane::opencl
