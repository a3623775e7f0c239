#pragma once

// Aligning two scans; docs/registration.md is the manual.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/transform.hpp"

namespace voxlane {

enum class TransformModel : std::uint8_t {
  rigid,
  affine,
  bspline,        ///< an affine map after a cubic B-spline
  diffeomorphic,  ///< an affine map after a dense field, composed of steps that cannot fold
};

enum class Metric : std::uint8_t {
  mutual_information,             ///< Mattes's, in nats
  normalized_mutual_information,  ///< Studholme's, from 1 to 2
  local_correlation,              ///< the mean of its square, from 0 to 1
  mean_squares,                   ///< the only one that is better when lower
};

/// Lengths are in mm. Those that are not given follow from the scans.
struct RegistrationOptions {
  TransformModel transform = TransformModel::bspline;
  Metric metric = Metric::mutual_information;
  /// Only voxels that are not 0 in these count. A mask may lie on a grid of its own.
  std::optional<Image> fixed_mask{};
  std::optional<Image> moving_mask{};
  /// A linear start, in place of the search. The identity trusts the headers.
  std::optional<Transform> initial{};
  std::optional<double> resolution{};    ///< the voxel size of the finest level
  std::optional<double> grid_spacing{};  ///< between the control points of the finest level
  std::optional<double> stiffness{};     ///< its square weighs the bending penalty
  std::optional<double> window{};        ///< the width of local correlation's, at the finest level
  int bins = 32;                         ///< of mutual information, along each axis
  int max_steps = 400;                   ///< of each stage
  bool correct_bias = true;              ///< before the fit, in scans whose values allow it
};

/// One model at one resolution.
struct RegistrationStage {
  struct Measurement {
    int step;
    double metric;
  };

  TransformModel model = TransformModel::rigid;
  double resolution = 0;
  std::optional<double> grid_spacing{};
  std::vector<Measurement> curve{};  ///< from step 0 to the last
  bool converged = false;            ///< or else it stopped at `max_steps`
  double seconds = 0;                ///< without compiling kernels
};

/// What `register_images` finds.
struct Registration {
  Image fixed;   ///< as given
  Image moving;  ///< as given
  /// Takes fixed points to moving ones, so `resample` with it puts the moving scan on the fixed.
  Transform transform;
  /// Where the headers or `initial` put the scans. It lays the planes of 2D ones on each other.
  Transform start;
  /// With the lengths that were chosen, where the model and the metric use them.
  RegistrationOptions options;
  /// At the finest level; NaN where the scans do not meet.
  double metric_before = 0;
  double metric_after = 0;
  double overlap = 0;  ///< the share of the fixed scan, or its mask, that found moving voxels
  double least_jacobian = 1;  ///< apart from any mirroring; at 0 or below, the transform folds
  bool improved = false;
  bool corrected_fixed_bias = false;
  bool corrected_moving_bias = false;
  /// Why the result may be wrong, as sentences for people. Empty for a sound fit.
  std::vector<std::string> warnings{};
  // Without compiling kernels.
  double preparation_seconds = 0;
  double search_seconds = 0;
  double seconds = 0;  ///< in all
  std::vector<RegistrationStage> stages{};
};

/// Aligns, at once, two scans that are both 2D or both 3D. They may differ in contrast, grid and
/// orientation.
VOXLANE_API Registration register_images(const Image& fixed, const Image& moving,
                                         const RegistrationOptions& options = {},
                                         const Context& context = {});

}  // namespace voxlane
