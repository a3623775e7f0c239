#pragma once

// Smoothing and sharpening beyond the plain Gaussian; docs/operations.md is the reference.

#include <cstdint>
#include <optional>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

struct MedianOptions {
  PerAxis<int> radius = 1;  ///< voxels
  Border border = Border::nearest;
};

/// The median of a box that is 2 radius + 1 wide. It keeps the type.
VOXLANE_API Image median(const Image& image, const MedianOptions& options = {});

struct BilateralOptions {
  PerAxis<double> sigma = 4;  ///< mm
  double range_sigma = 50;    ///< in the image's values
};

/// As ITK's BilateralImageFilter: a Gaussian that gives less weight to unlike values.
VOXLANE_API Image bilateral(const Image& image, const BilateralOptions& options = {});

struct DiscreteGaussianOptions {
  std::optional<PerAxis<double>> sigma{};     ///< mm; 1 if there is no variance either
  std::optional<PerAxis<double>> variance{};  ///< mm², as ITK takes it
  double maximum_error = 0.01;                ///< the share of the kernel that may be cut off
  int maximum_kernel_width = 32;              ///< as in ITK, this limits the radius
};

/// As ITK's DiscreteGaussianImageFilter.
VOXLANE_API Image discrete_gaussian(const Image& image,
                                    const DiscreteGaussianOptions& options = {});

struct UnsharpOptions {
  PerAxis<double> sigma = 1;  ///< mm
  double amount = 0.5;
  double threshold = 0;  ///< detail up to this is not raised
};

/// As ITK's UnsharpMaskImageFilter: adds the detail that smoothing takes away.
VOXLANE_API Image unsharp(const Image& image, const UnsharpOptions& options = {});

struct AnisotropicDiffusionOptions {
  int iterations = 1;
  double conductance = 1;
  /// By default ITK's, 1/16 in 3D and 1/8 in 2D, times the smallest spacing if that is under 1 mm.
  std::optional<double> time_step{};
};

/// As ITK's filters of these names, for a scalar image.
VOXLANE_API Image gradient_anisotropic_diffusion(const Image& image,
                                                 const AnisotropicDiffusionOptions& options = {});
VOXLANE_API Image curvature_anisotropic_diffusion(const Image& image,
                                                  const AnisotropicDiffusionOptions& options = {});

/// How freely values flow where the slope is s times the contrast.
enum class Diffusivity : std::uint8_t {
  rational,     ///< 1 / (1 + s²)
  exponential,  ///< exp(-s²)
  weickert,     ///< 1 - exp(-3.315 / s⁸)
  linear,       ///< 1
};

struct DiffuseOptions {
  int iterations = 5;
  double time_step = 1;  ///< mm²
  /// The slope per mm from which edges are kept. By default, the root mean square slope at the
  /// start.
  std::optional<double> contrast{};
  PerAxis<double> sigma = 1;  ///< mm; smooths the image whose slope is taken
  Diffusivity diffusivity = Diffusivity::rational;
};

/// Nonlinear diffusion of a scalar image by additive operator splitting. At any time step it keeps
/// the mean, and stays within the image's range.
VOXLANE_API Image diffuse(const Image& image, const DiffuseOptions& options = {});

}  // namespace voxlane
