#pragma once

#include <fmt/format.h>

#include "core/box.hpp"
#include "device/kernel.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

/// Gives `kernel` staging.cl, for groups that each fill `block`.
inline Kernel with_staging(Kernel kernel, const Index& block, const Index& radius, Border border) {
  kernel.include("ops/staging.cl").define("BORDER", static_cast<int>(border));
  for (int axis = 0; axis < 3; ++axis) {
    kernel.define(fmt::format("R{}", "XYZ"[axis]), radius[axis])
        .define(fmt::format("BLOCK_{}", "XYZ"[axis]), block[axis]);
  }
  return kernel;
}

}  // namespace voxlane
