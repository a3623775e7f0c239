#include "algorithms/registration/settings.hpp"

#include "ops/arguments.hpp"
#include "ops/matching/information.hpp"

namespace voxlane {
namespace {

constexpr std::string_view register_name = "register";

/// By default a level has no more, which bounds the memory at about a gigabyte.
constexpr double usual_voxels = 1 << 25;
constexpr double most_voxels = 1 << 29;
constexpr double usual_control_points = 1 << 16;
constexpr double most_control_points = 1 << 24;

/// Across the coarsest level.
constexpr double coarsest_voxels = 24;

/// The side of the cubes of which `count` fill a scan, or of its voxels if that is more.
double side_for(double count, const Geometry& grid) {
  return Extent::of(grid).cell_side(std::min(count, static_cast<double>(grid.voxel_count())));
}

double usual_resolution(const Scan& fixed, const Scan& moving) {
  // The coarser scan limits what can be matched.
  return std::max(side_for(usual_voxels, fixed.grid()), side_for(usual_voxels, moving.grid()));
}

double finest_spacing(const Geometry& grid) {
  return *std::min_element(grid.spacing.begin(), grid.spacing.begin() + grid.dimension());
}

}  // namespace

void check_request(const Image& fixed, const Image& moving, const RegistrationOptions& options) {
  if (fixed.geometry().dimension() != moving.geometry().dimension()) {
    fail("register: the fixed image is {}D and the moving one {}D; take a `slice` of the volume",
         fixed.geometry().dimension(), moving.geometry().dimension());
  }
  for (const auto& [role, image] : {std::pair{"fixed", fixed}, {"moving", moving}}) {
    const Index& size = image.geometry().size;
    if (std::min(size[0], size[1]) > 1) continue;
    fail("register: the {} image is {}; x and y need at least 2 voxels, so `reorient` it", role,
         fmt::join(size, "x"));
  }
  for (const auto& [key, length] : {std::pair{"resolution", options.resolution},
                                    {"grid_spacing", options.grid_spacing},
                                    {"window", options.window}}) {
    if (length) check_positive(register_name, key, *length);
  }
  check_finite(register_name, "stiffness", options.stiffness.value_or(0));
  check_not_negative(register_name, "stiffness", options.stiffness.value_or(0));
  check_positive(register_name, "max_steps", options.max_steps);
  if (options.bins < min_information_bins || options.bins > max_information_bins) {
    fail("register: bins must be from {} to {}, not {}", min_information_bins, max_information_bins,
         options.bins);
  }
}

Lengths::Lengths(const RegistrationOptions& options, const Scan& fixed, const Scan& moving)
    : resolution(std::max(options.resolution.value_or(usual_resolution(fixed, moving)),
                          std::min(finest_spacing(fixed.grid()), finest_spacing(moving.grid())))),
      grid_spacing(options.grid_spacing.value_or(
          std::max(6 * resolution, Extent::of(fixed.grid()).cell_side(usual_control_points)))),
      stiffness(options.stiffness.value_or(2.5 * resolution)),
      window(options.window.value_or(5 * resolution)),
      width(std::min(fixed.extent().width(), moving.extent().width())),
      levels(1 + static_cast<int>(std::clamp(
                     std::round(std::log2(width / resolution / coarsest_voxels)), 0.0, 20.0))) {
  for (const Geometry& grid : {fixed.grid(), moving.grid()}) {
    const double finest = side_for(most_voxels, grid);
    if (static_cast<double>(grid.voxel_count()) <= most_voxels || resolution >= finest) continue;
    fail("register: for scans this large, resolution must be at least {:.3g} mm", finest);
  }
  if (options.resolution && resolution > width / 4) {
    fail("register: resolution={} mm is too coarse for scans or masks that are {:.3g} mm wide",
         resolution, width);
  }
  const double densest = side_for(most_control_points, fixed.grid());
  if (options.grid_spacing && (grid_spacing < densest || grid_spacing > 100 * width)) {
    fail("register: for these scans, grid_spacing must be from {:.3g} to {:.3g} mm, not {}",
         densest, 100 * width, grid_spacing);
  }
  if (options.stiffness && stiffness > 100 * width)
    fail("register: for these scans, stiffness must be at most {:.3g} mm", 100 * width);
}

RegistrationOptions Lengths::recorded_in(RegistrationOptions options) const {
  const auto if_used = [](bool is_used, double length) {
    return is_used ? std::optional(length) : std::nullopt;
  };
  options.resolution = resolution;
  options.grid_spacing = if_used(options.transform > TransformModel::affine, grid_spacing);
  options.stiffness = if_used(options.transform > TransformModel::affine, stiffness);
  options.window = if_used(options.metric == Metric::local_correlation, window);
  return options;
}

}  // namespace voxlane
