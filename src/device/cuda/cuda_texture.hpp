#pragma once

#include "device/cuda/driver.hpp"
#include "device/texture.hpp"

namespace voxlane::cuda {

/// `stream` is the one that fills it and that runs the kernels.
std::unique_ptr<Texture> new_cuda_texture(CUcontext context, CUstream stream, const Index& size);

}  // namespace voxlane::cuda
