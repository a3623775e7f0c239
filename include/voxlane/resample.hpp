#pragma once

// Putting an image on another grid; docs/operations.md is the reference.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"
#include "voxlane/transform.hpp"

namespace voxlane {

enum class Interpolation : std::uint8_t {
  nearest,  ///< keeps the type, and so suits labels
  linear,
  cubic,  ///< B-spline, as ITK's and SciPy's of order 3
};

/// The grid is `like`, or else the image's own. `spacing` and `size` change it about its centre;
/// one alone keeps the field of view.
struct ResampleOptions {
  std::optional<PerAxis<double>> spacing{};  ///< mm
  std::optional<PerAxis<std::int64_t>> size{};
  std::optional<Geometry> like{};
  Transform transform{};
  Interpolation interpolation = Interpolation::linear;
  double value = 0;  ///< beyond the image
};

/// As ITK's ResampleImageFilter. It does not smooth: `shrink` does.
VOXLANE_API Image resample(const Image& image, const ResampleOptions& options);

struct ShrinkOptions {
  PerAxis<int> factor = 2;
  bool anti_alias = true;  ///< without it, voxels are picked and keep their type
};

/// Fewer voxels by a whole factor, as a level of ITK's MultiResolutionPyramidImageFilter.
VOXLANE_API Image shrink(const Image& image, const ShrinkOptions& options = {});

struct PyramidOptions {
  int levels = 3;
};

/// The image, and then the image shrunk by 2, 4, 8 and so on. `evaluate` computes all at once.
VOXLANE_API std::vector<Image> pyramid(const Image& image, const PyramidOptions& options = {});

struct ReorientOptions {
  /// Where x, y and z are to run: towards the patient's L or R, P or A, and S or I.
  std::string to = "LPS";
};

/// Swaps and flips axes. Every voxel keeps its value and its place in the patient.
VOXLANE_API Image reorient(const Image& image, const ReorientOptions& options = {});

}  // namespace voxlane
