#pragma once

// Tubes, sheets and blobs. docs/operations.md is the reference, and docs/vessels.md for `vessels`.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

struct HessianOptions {
  PerAxis<double> sigma = 1;  ///< mm
  bool recursive = false;     ///< with `recursive_gaussian`, as ITK's
};

/// The second derivatives per mm² of a smoothed scalar image, along its axes: xx, xy, xz, yy, yz
/// and zz, or in 2D xx, xy and yy.
VOXLANE_API Image hessian(const Image& image, const HessianOptions& options = {});

/// The eigenvalues of the result of `hessian`, the smallest magnitude first.
VOXLANE_API Image eigenvalues(const Image& hessian);

/// In the order of how many directions they extend in.
enum class Structure : std::uint8_t { blob, tube, sheet };

struct ObjectnessOptions {
  Structure structure = Structure::tube;
  bool dark = false;   ///< on a bright ground
  double alpha = 0.5;  ///< lower admits flatter cross-sections
  double beta = 0.5;   ///< higher admits shorter objects
  double gamma = 5;    ///< curvature well below this counts as noise
  bool scaled = true;  ///< times the largest eigenvalue's magnitude
};

/// Frangi's measure from the result of `hessian`, as ITK's HessianToObjectnessMeasureImageFilter.
VOXLANE_API Image objectness(const Image& hessian, const ObjectnessOptions& options = {});

enum class VesselnessMethod : std::uint8_t { frangi, sato };

struct VesselnessOptions {
  std::vector<double> sigmas{1, 2, 4};  ///< mm
  VesselnessMethod method = VesselnessMethod::frangi;
  Structure structure = Structure::tube;
  bool dark = false;  ///< on a bright ground
  double alpha = 0.5;
  std::optional<double> beta{};   ///< by default 0.5 for Frangi, and 2 for Sato
  std::optional<double> gamma{};  ///< by default, half of the Hessian's largest norm
  bool scaled = false;            ///< Frangi's, times the largest eigenvalue's magnitude
  bool recursive = false;         ///< with ITK's Hessian
  bool with_scale = false;        ///< a further component: the best sigma
  bool with_direction = false;    ///< and one for each axis: a tube's axis, or a sheet's normal
};

/// The largest measure over several scales. Memory does not grow with their number.
VOXLANE_API Image vesselness(const Image& image, const VesselnessOptions& options = {});

/// Whether vessels are brighter or darker than their ground.
enum class Polarity : std::uint8_t { automatic, bright, dark };

struct VesselsOptions {
  /// The radii to search for, in mm. By default they follow from the scan.
  std::optional<double> min_radius{};
  std::optional<double> max_radius{};
  Polarity polarity = Polarity::automatic;
  std::optional<Image> mask{};  ///< on the scan's grid: where vessels may be
};

/// A vessel between two forks or ends. Positions are in LPS, and all lengths in mm.
struct Branch {
  std::vector<Point> points{};  ///< its centreline, from the parent's end on
  std::vector<double> radii{};  ///< at each of those
  double length = 0;
  double radius = 0;      ///< the median
  double tortuosity = 1;  ///< the length over the distance between its ends; a ring's is infinite
  std::int64_t parent = -1;  ///< an earlier branch's index, or -1 for a root
};

/// Three corners in LPS millimetres, counterclockwise from outside.
using Triangle = std::array<std::array<float, 3>, 3>;

/// What `vessels` finds. The images lie on the scan's grid.
struct Vessels {
  Image scan;         ///< in grey, as it was searched
  Image vesselness;   ///< Sato's measure, in the scan's units
  Image mask;         ///< 0 and 1
  Image centerlines;  ///< 0 and 1: one voxel wide, with the mask's topology
  std::vector<Branch> branches;
  std::vector<Triangle> surface;  ///< closed, around the mask
  // The settings, as given or chosen.
  double min_radius;
  double max_radius;
  Polarity polarity;
  /// In a body with air around it, what is not brighter than this was taken for tissue.
  std::optional<double> tissue_ceiling;
  /// The level in HU of the heart and great vessels, if only what joins those was kept.
  std::optional<double> blood_pool;
};

/// Finds and measures, at once, the vessels in an MR or CT angiogram or a fundus photograph.
VOXLANE_API Vessels vessels(const Image& scan, const VesselsOptions& options = {},
                            const Context& context = {});

}  // namespace voxlane
