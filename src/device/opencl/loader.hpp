#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "core/os.hpp"

namespace voxlane::opencl {

/// The OpenCL loader's functions.
struct Loader {
  os::Library library{os::opencl_loader_names()};

  VOXLANE_IMPORT(clBuildProgram);
  VOXLANE_IMPORT(clCreateBuffer);
  VOXLANE_IMPORT(clCreateCommandQueue);
  VOXLANE_IMPORT(clCreateContext);
  VOXLANE_IMPORT(clCreateImage);
  VOXLANE_IMPORT(clCreateKernel);
  VOXLANE_IMPORT(clCreateProgramWithBinary);
  VOXLANE_IMPORT(clCreateProgramWithSource);
  VOXLANE_IMPORT(clEnqueueCopyBuffer);
  VOXLANE_IMPORT(clEnqueueCopyBufferToImage);
  VOXLANE_IMPORT(clEnqueueMapBuffer);
  VOXLANE_IMPORT(clEnqueueMigrateMemObjects);
  VOXLANE_IMPORT(clEnqueueNDRangeKernel);
  VOXLANE_IMPORT(clEnqueueReadBuffer);
  VOXLANE_IMPORT(clEnqueueUnmapMemObject);
  VOXLANE_IMPORT(clEnqueueWriteBuffer);
  VOXLANE_IMPORT(clFinish);
  VOXLANE_IMPORT(clFlush);
  VOXLANE_IMPORT(clGetDeviceIDs);
  VOXLANE_IMPORT(clGetDeviceInfo);
  VOXLANE_IMPORT(clGetKernelWorkGroupInfo);
  VOXLANE_IMPORT(clGetPlatformIDs);
  VOXLANE_IMPORT(clGetProgramBuildInfo);
  VOXLANE_IMPORT(clGetProgramInfo);
  VOXLANE_IMPORT(clReleaseCommandQueue);
  VOXLANE_IMPORT(clReleaseKernel);
  VOXLANE_IMPORT(clReleaseMemObject);
  VOXLANE_IMPORT(clReleaseProgram);
  VOXLANE_IMPORT(clSetKernelArg);
};

/// Loads the library at the first call. Throws Error if it is missing.
const Loader& loader();

/// Throws Error or OutOfMemory, saying what voxlane was `doing`, unless `status` is a success.
void check(cl_int status, std::string_view doing);

/// The same where memory is asked for, and a lack of resources is one of memory.
void check_allocation(cl_int status, std::string_view doing);

/// Calls a clCreate function, whose last parameter receives the status.
template <class Function, class... Args>
auto create(std::string_view doing, Function function, Args... args) {
  cl_int status = CL_SUCCESS;
  auto* object = function(args..., &status);
  constexpr bool is_memory = std::is_convertible_v<cl_mem, decltype(object)>;
  (is_memory ? check_allocation : check)(status, doing);
  return object;
}

}  // namespace voxlane::opencl
