#pragma once

// The operations; docs/operations.md is their reference. Each throws Error for a bad argument at
// once, and treats the components of a vector image one by one.

#include <cstdint>
#include <optional>
#include <vector>

#include "voxlane/export.hpp"
#include "voxlane/image.hpp"
#include "voxlane/options.hpp"

namespace voxlane {

// Linear filters. They give float32, or float64 for float64 input.

struct GaussianOptions {
  PerAxis<double> sigma = 1;  ///< mm; 0 leaves an axis alone
  PerAxis<int> order = 0;     ///< of the derivative along each axis, per mm
  Border border = Border::nearest;
};

/// The sampled Gaussian of radius int(4 sigma / spacing + 0.5), as SciPy's.
VOXLANE_API Image gaussian(const Image& image, const GaussianOptions& options = {});

struct RecursiveGaussianOptions {
  PerAxis<double> sigma = 1;  ///< mm; 0 leaves an axis alone
  PerAxis<int> order = 0;     ///< of the derivative along each axis, per mm
};

/// ITK's approximation of the Gaussian, which costs the same for any sigma.
VOXLANE_API Image recursive_gaussian(const Image& image,
                                     const RecursiveGaussianOptions& options = {});

struct ConvolveSeparableOptions {
  /// An odd number of weights for each axis; none leaves the axis alone.
  std::vector<double> x{};
  std::vector<double> y{};
  std::vector<double> z{};
  Border border = Border::nearest;
  /// An integer type for the result. As in ITK, z, y and x are then each summed in float64 and
  /// truncated to it.
  std::optional<PixelType> truncate_to{};
};

VOXLANE_API Image convolve_separable(const Image& image, const ConvolveSeparableOptions& options);

struct MeanOptions {
  PerAxis<int> radius = 1;  ///< voxels
  Border border = Border::nearest;
};

/// The mean of a box that is 2 radius + 1 wide.
VOXLANE_API Image mean(const Image& image, const MeanOptions& options = {});

struct GradientOptions {
  bool use_direction = true;  ///< components along L, P and S, not along the image's axes
  Border border = Border::nearest;
};

/// Central differences per mm of a scalar image, as a vector image.
VOXLANE_API Image gradient(const Image& image, const GradientOptions& options = {});

struct GradientMagnitudeOptions {
  Border border = Border::nearest;
};

VOXLANE_API Image gradient_magnitude(const Image& image,
                                     const GradientMagnitudeOptions& options = {});

struct LaplacianOptions {
  Border border = Border::nearest;
};

/// The sum of second differences, per mm².
VOXLANE_API Image laplacian(const Image& image, const LaplacianOptions& options = {});

// Values.

struct CastOptions {
  PixelType type = PixelType::float32;
  bool truncate = false;  ///< towards zero, as ITK and C++ do
};

/// To an integer type it rounds to nearest (halves to even), saturates, and turns NaN into 0.
VOXLANE_API Image cast(const Image& image, const CastOptions& options);

/// Both bounds are inclusive; one may be left out.
struct Bounds {
  std::optional<double> lower{};
  std::optional<double> upper{};
};

/// A uint8 mask: 1 within the bounds, 0 elsewhere.
VOXLANE_API Image threshold(const Image& image, const Bounds& bounds);

struct OtsuOptions {
  int bins = 256;
};

/// A uint8 mask: 1 above the threshold that ITK's Otsu filter finds, 0 elsewhere.
VOXLANE_API Image otsu(const Image& image, const OtsuOptions& options = {});

/// Moves values outside the bounds onto them, and keeps the type.
VOXLANE_API Image clamp(const Image& image, const Bounds& bounds);

struct RescaleOptions {
  double lower = 0;
  double upper = 1;
  std::optional<double> from_lower{};  ///< by default, the smallest finite value
  std::optional<double> from_upper{};  ///< by default, the largest
};

/// Maps from_lower to lower and from_upper to upper, linearly. Values beyond them are clamped.
VOXLANE_API Image rescale(const Image& image, const RescaleOptions& options = {});

/// An image or a number, on either side of an arithmetic operation or a comparison.
class Operand {
 public:
  Operand(const Image& image) : image_(image) {}
  Operand(double value) : value_(value) {}

  const std::optional<Image>& image() const { return image_; }
  double value() const { return value_; }

 private:
  std::optional<Image> image_;
  double value_ = 0;
};

// Arithmetic never wraps: it gives float32, or float64 if an image is float64 or a 32-bit integer.
// Two images must lie on one grid.
VOXLANE_API Image add(const Operand& a, const Operand& b);
VOXLANE_API Image subtract(const Operand& a, const Operand& b);
VOXLANE_API Image multiply(const Operand& a, const Operand& b);
VOXLANE_API Image divide(const Operand& a, const Operand& b);
VOXLANE_API Image square_root(const Image& image);

// Comparisons give a uint8 mask of 0 and 1.
VOXLANE_API Image equal(const Operand& a, const Operand& b);
VOXLANE_API Image not_equal(const Operand& a, const Operand& b);
VOXLANE_API Image less(const Operand& a, const Operand& b);
VOXLANE_API Image less_equal(const Operand& a, const Operand& b);
VOXLANE_API Image greater(const Operand& a, const Operand& b);
VOXLANE_API Image greater_equal(const Operand& a, const Operand& b);

// clang-format off
inline Image operator+(const Operand& a, const Operand& b) { return add(a, b); }
inline Image operator-(const Operand& a, const Operand& b) { return subtract(a, b); }
inline Image operator*(const Operand& a, const Operand& b) { return multiply(a, b); }
inline Image operator/(const Operand& a, const Operand& b) { return divide(a, b); }
inline Image operator-(const Image& a) { return multiply(a, -1); }
inline Image operator==(const Operand& a, const Operand& b) { return equal(a, b); }
inline Image operator!=(const Operand& a, const Operand& b) { return not_equal(a, b); }
inline Image operator<(const Operand& a, const Operand& b) { return less(a, b); }
inline Image operator<=(const Operand& a, const Operand& b) { return less_equal(a, b); }
inline Image operator>(const Operand& a, const Operand& b) { return greater(a, b); }
inline Image operator>=(const Operand& a, const Operand& b) { return greater_equal(a, b); }
// clang-format on

/// The same voxels at another spacing, origin or direction. The size must be the image's.
VOXLANE_API Image with_geometry(const Image& image, const Geometry& geometry);

// Parts and views. Every voxel keeps its type and its place in the patient.

struct CropOptions {
  PerAxis<std::int64_t> start = 0;
  std::optional<PerAxis<std::int64_t>> size{};  ///< by default, all that follows `start`
};

/// Whatever feeds a crop is computed only where the crop needs it.
VOXLANE_API Image crop(const Image& image, const CropOptions& options);

struct PadOptions {
  PerAxis<std::int64_t> before = 0;  ///< voxels
  PerAxis<std::int64_t> after = 0;
  std::optional<Border> border{};  ///< by default nearest, or constant if there is a value
  std::optional<double> value{};   ///< fills the new voxels
};

VOXLANE_API Image pad(const Image& image, const PadOptions& options);

struct ComponentOptions {
  int index = 0;
};

/// One component of a vector image.
VOXLANE_API Image component(const Image& image, const ComponentOptions& options);

struct SliceOptions {
  Axis axis = Axis::z;
  std::optional<std::int64_t> index{};  ///< by default, the middle
};

/// A 2D image whose x and y are the two other axes, in their order.
VOXLANE_API Image slice(const Image& image, const SliceOptions& options = {});

struct MaxProjectionOptions {
  Axis axis = Axis::z;
};

/// The largest value along an axis, on the grid of slice 0.
VOXLANE_API Image max_projection(const Image& image, const MaxProjectionOptions& options = {});

/// A 2D image as a radiologist hangs it, ready for PNG: upright, the patient's left on the right,
/// with square pixels, and `window` (by default the whole range) spread over uint8.
VOXLANE_API Image picture(const Image& image, const Bounds& window = {});

}  // namespace voxlane
