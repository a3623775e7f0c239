#pragma once

// The caller's own arithmetic and kernels; docs/custom.md is the manual.

#include <optional>
#include <string>
#include <vector>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

struct ExpressionOptions {
  /// Of `a`, the image's value, and `b`, that of `with`: "if(a > 0, log(a) - b, 0)".
  std::string formula{};
  std::optional<Image> with{};
};

/// The formula at each voxel, on any device. It fuses with its neighbours as arithmetic does.
VOXLANE_API Image expression(const Image& image, const ExpressionOptions& options);

struct RunKernelOptions {
  /// In the portable dialect. It defines `FUNCTION Real compute(Voxel v)`.
  std::string source{};
  std::optional<Image> with{};
  /// Passed at the launch, so that new values need no new compilation.
  std::vector<double> parameters{};
  /// How far from its voxel the function reads.
  PerAxis<int> radius = 0;
};

/// `compute` at each voxel, on a GPU. Evaluating it throws Error, with the compiler's message, if
/// the source is wrong, and on the CPU.
VOXLANE_API Image run_kernel(const Image& image, const RunKernelOptions& options);

}  // namespace voxlane
