#pragma once

#include <cstdint>
#include <optional>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

enum class ConvolveMethod : std::uint8_t {
  automatic,  ///< by the kernel's size; `auto` in step text
  direct,
  fft,
};

struct ConvolveOptions {
  /// A scalar image, of which only the voxels count. Its centre is voxel size / 2.
  Image kernel;
  bool normalize = false;  ///< divides the kernel by its sum
  Border border = Border::nearest;
  ConvolveMethod method = ConvolveMethod::automatic;
};

/// A true convolution, as ITK's ConvolutionImageFilter and SciPy's `convolve`.
VOXLANE_API Image convolve(const Image& image, const ConvolveOptions& options);

struct VectorFieldConvolutionOptions {
  double exponent = 2;
  std::optional<double> cutoff{};  ///< in mm; voxels further apart than this do not count
};

/// At x, the sum over all other voxels p of I(p) (p - x) / |p - x|^exponent, with positions in mm.
/// The image is scalar, and the result has a component along each of its axes.
VOXLANE_API Image vector_field_convolution(const Image& image,
                                           const VectorFieldConvolutionOptions& options = {});

}  // namespace voxlane
