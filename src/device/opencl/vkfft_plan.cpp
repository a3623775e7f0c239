#include "device/opencl/vkfft_plan.hpp"

#if VOXLANE_VKFFT

#include <clocale>

#include "core/os.hpp"
#include "device/opencl/queue.hpp"

// VkFFT calls OpenCL by name, and nothing links to it.
#define clBuildProgram voxlane::opencl::loader().clBuildProgram
#define clCreateBuffer voxlane::opencl::loader().clCreateBuffer
#define clCreateCommandQueue voxlane::opencl::loader().clCreateCommandQueue
#define clCreateKernel voxlane::opencl::loader().clCreateKernel
#define clCreateProgramWithBinary voxlane::opencl::loader().clCreateProgramWithBinary
#define clCreateProgramWithSource voxlane::opencl::loader().clCreateProgramWithSource
#define clEnqueueNDRangeKernel voxlane::opencl::loader().clEnqueueNDRangeKernel
#define clEnqueueWriteBuffer voxlane::opencl::loader().clEnqueueWriteBuffer
#define clFinish voxlane::opencl::loader().clFinish
#define clGetDeviceInfo voxlane::opencl::loader().clGetDeviceInfo
#define clGetProgramBuildInfo voxlane::opencl::loader().clGetProgramBuildInfo
#define clGetProgramInfo voxlane::opencl::loader().clGetProgramInfo
#define clReleaseCommandQueue voxlane::opencl::loader().clReleaseCommandQueue
#define clReleaseKernel voxlane::opencl::loader().clReleaseKernel
#define clReleaseMemObject voxlane::opencl::loader().clReleaseMemObject
#define clReleaseProgram voxlane::opencl::loader().clReleaseProgram
#define clSetKernelArg voxlane::opencl::loader().clSetKernelArg
// It would change the locale of the whole process, under other threads. PlainLocale does its job.
#define setlocale(category, name) static_cast<char*>(nullptr)
#define VKFFT_BACKEND 3
#include <vkFFT.h>

namespace voxlane::opencl {
namespace {

void check_vkfft(VkFFTResult result, std::string_view doing) {
  if (result == VKFFT_ERROR_FAILED_TO_ALLOCATE || result == VKFFT_ERROR_MALLOC_FAILED) {
    fail<OutOfMemory>("VkFFT failed {}: out of memory", doing);
  }
  if (result == VKFFT_SUCCESS) return;
  fail("VkFFT failed {}: error {}; method=direct does without it", doing, static_cast<int>(result));
}

/// VkFFT keeps pointers to the members.
class VkfftPlan final : public FftPlan {
 public:
  VkfftPlan(cl_device_id device, cl_context context, cl_command_queue queue, const FftShape& shape)
      : device_(device), context_(context), queue_(queue), bytes_(shape.bytes()) {
    VkFFTConfiguration settings{};
    settings.device = &device_;
    settings.context = &context_;
    settings.FFTdim = shape.rank();
    for (int axis = 0; axis < shape.rank(); ++axis) settings.size[axis] = shape.size[axis];
    settings.numberBatches = shape.batch;
    settings.doublePrecision = shape.real == PixelType::float64 ? 1 : 0;
    settings.makeForwardPlanOnly = 1;
    // Otherwise it takes the device's quick sine, whose error OpenCL does not bound.
    settings.useLUT = 1;
    settings.specifyOffsetsAtLaunch = 1;
    settings.bufferSize = &bytes_;
    settings.userTempBuffer = 1;
    settings.tempBufferSize = &bytes_;
    // Offsets count from the start of the memory object, and `work` follows the values in one.
    settings.useUint64 = std::in_range<std::int32_t>(2 * bytes_) ? 0 : 1;
    const os::PlainLocale locale;
    check_vkfft(initializeVkFFT(&application_, settings), "to plan");
  }

  VkfftPlan(const VkfftPlan&) = delete;
  VkfftPlan& operator=(const VkfftPlan&) = delete;

  ~VkfftPlan() override {
    try {
      deleteVkFFT(&application_);
    } catch (const Error&) {
      // After a fork there is no driver to give anything back to.
    }
  }

  void queue(const Buffer& values, const Buffer& work) override {
    values_ = object_of(values);
    work_ = object_of(work);
    VkFFTLaunchParams launch{};
    launch.commandQueue = &queue_;
    launch.buffer = &values_;
    launch.bufferOffset = values.offset;
    launch.tempBuffer = &work_;
    launch.tempBufferOffset = work.offset;
    constexpr int forward = -1;
    check_vkfft(VkFFTAppend(&application_, forward, &launch), "to transform");
  }

 private:
  cl_device_id device_;
  cl_context context_;
  cl_command_queue queue_;
  std::uint64_t bytes_;
  cl_mem values_ = nullptr;
  cl_mem work_ = nullptr;
  VkFFTApplication application_{};
};

}  // namespace

std::unique_ptr<FftPlan> plan_vkfft(cl_device_id device, cl_context context, cl_command_queue queue,
                                    const FftShape& shape) {
  return std::make_unique<VkfftPlan>(device, context, queue, shape);
}

}  // namespace voxlane::opencl

#else

std::unique_ptr<voxlane::FftPlan> voxlane::opencl::plan_vkfft(cl_device_id /*device*/,
                                                              cl_context /*context*/,
                                                              cl_command_queue /*queue*/,
                                                              const FftShape& /*shape*/) {
  fail("this build has no FFT for OpenCL, since vkFFT.h was missing; use method=direct");
}

#endif
