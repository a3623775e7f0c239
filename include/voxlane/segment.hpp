#pragma once

// Masks, labels and distances; docs/operations.md is the reference. These take scalar images. In a
// mask, every voxel that is not 0 is foreground.

#include <cstdint>
#include <optional>
#include <vector>

#include "voxlane/context.hpp"
#include "voxlane/export.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// Which voxels touch.
enum class Connectivity : std::uint8_t {
  face,  ///< 6 neighbours, or 4 in 2D
  full,  ///< 26, or 8
};

struct ComponentsOptions {
  Connectivity connectivity = Connectivity::face;
};

/// Numbers a mask's objects from 1 in the order of their first voxels, as ITK does, in uint32.
VOXLANE_API Image components(const Image& image, const ComponentsOptions& options = {});

struct RelabelOptions {
  std::int64_t min_size = 0;  ///< voxels; smaller objects become 0
};

/// Numbers labels anew from 1, the largest object first, in uint32.
VOXLANE_API Image relabel(const Image& labels, const RelabelOptions& options = {});

/// At least one must be given.
struct RemoveSmallOptions {
  std::optional<std::int64_t> min_size{};  ///< voxels
  std::optional<double> min_volume{};      ///< mm³, or mm² in 2D
  Connectivity connectivity = Connectivity::face;
};

/// Sets a mask's small objects to 0. The rest keep their values.
VOXLANE_API Image remove_small(const Image& image, const RemoveSmallOptions& options);

struct KeepLargestOptions {
  std::int64_t count = 1;
  Connectivity connectivity = Connectivity::face;
};

/// Sets all but a mask's largest objects to 0.
VOXLANE_API Image keep_largest(const Image& image, const KeepLargestOptions& options = {});

struct FillHolesOptions {
  Connectivity connectivity = Connectivity::face;  ///< of the background
  /// If given, only this value is foreground, and fills the holes. Otherwise they become 1.
  std::optional<double> foreground{};
};

/// Fills the background that does not reach the image's border.
VOXLANE_API Image fill_holes(const Image& image, const FillHolesOptions& options = {});

/// Both levels must be given.
struct HysteresisOptions {
  std::optional<double> weak{};
  std::optional<double> strong{};
  Connectivity connectivity = Connectivity::face;
};

/// A uint8 mask of the objects at or above `weak` that somewhere reach `strong`.
VOXLANE_API Image hysteresis(const Image& image, const HysteresisOptions& options);

/// At least one seed or point, and one bound, must be given.
struct RegionGrowOptions {
  std::vector<Index> seeds{};
  std::vector<Point> points{};  ///< LPS millimetres
  std::optional<double> lower{};
  std::optional<double> upper{};
  Connectivity connectivity = Connectivity::face;
};

/// A uint8 mask of the voxels within the bounds that connect to a seed, as ITK's
/// ConnectedThresholdImageFilter.
VOXLANE_API Image region_grow(const Image& image, const RegionGrowOptions& options);

struct MaskOptions {
  Image with;        ///< on the same grid
  double value = 0;  ///< stands where `with` is 0
};

/// Keeps the type, and takes vector images too.
VOXLANE_API Image mask(const Image& image, const MaskOptions& options);

/// The exact Euclidean distance in mm to the nearest voxel that is not 0, in float32.
VOXLANE_API Image distance(const Image& image);

struct SignedDistanceOptions {
  bool inside_positive = false;
  bool squared = false;  ///< mm², with the same sign
};

/// The distance in mm to a mask's outermost voxels, negative inside, as ITK's
/// SignedMaurerDistanceMapImageFilter.
VOXLANE_API Image signed_distance(const Image& image, const SignedDistanceOptions& options = {});

/// What `measure_labels` finds for one label.
struct LabelMeasures {
  std::uint32_t label = 0;
  std::int64_t voxels = 0;
  double volume = 0;  ///< mm³, or mm² in 2D
  Point centroid{};
  /// The smallest box that holds it, as `crop` takes one.
  Index start{};
  Index size{};
  /// Of the finite intensities, or NaN without any. The variance is over n - 1, as ITK's.
  double min = 0;
  double max = 0;
  double mean = 0;
  double variance = 0;
};

/// Computes at once an entry for each label but 0, in their order. Labels are whole numbers from 0
/// to 2³² - 1, in any type.
VOXLANE_API std::vector<LabelMeasures> measure_labels(const Image& labels,
                                                      const std::optional<Image>& intensity = {},
                                                      const Context& context = {});

}  // namespace voxlane
