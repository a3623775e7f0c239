#pragma once

#include "device/cuda/driver.hpp"
#include "device/fft.hpp"

namespace voxlane::cuda {

/// Loads cuFFT at the first call. Throws Error if it is missing.
std::unique_ptr<FftPlan> plan_cufft(CUcontext context, CUstream stream, const FftShape& shape);

}  // namespace voxlane::cuda
