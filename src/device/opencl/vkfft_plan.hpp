#pragma once

#include "device/fft.hpp"
#include "device/opencl/loader.hpp"

namespace voxlane::opencl {

/// VkFFT writes and compiles kernels for the shape, which can take seconds.
std::unique_ptr<FftPlan> plan_vkfft(cl_device_id device, cl_context context, cl_command_queue queue,
                                    const FftShape& shape);

}  // namespace voxlane::opencl
