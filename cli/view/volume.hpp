#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "voxlane/measure.hpp"
#include "voxlane/render.hpp"
#include "voxlane/resample.hpp"

namespace voxlane::viewer {

inline bool has_fractions(const Image& image) {
  return image.type() == PixelType::float32 || image.type() == PixelType::float64;
}

/// A grid of pixels anywhere in the patient.
struct Plane {
  Point origin;  ///< the centre of the top left pixel
  Point right;   ///< mm from a pixel to the next
  Point down;
  std::int64_t width;
  std::int64_t height;
};

/// An image as the viewer shows it. Any thread may make any call.
class Volume {
 public:
  /// `image` is evaluated. `labels` may lie on any grid.
  Volume(const Image& image, bool is_colour, const std::optional<Image>& labels,
         const Context& context);

  const Image& image() const { return image_; }
  bool is_colour() const { return is_colour_; }

  /// The image itself, the mean of red, green and blue, or the length of any other vector.
  const Image& grey() const { return grey_; }

  /// These two are of what `slice` gives. The histogram leaves out a few voxels that lie far off.
  Summary summary() const;
  Histogram histogram_of(const Summary& summary) const;

  /// float32: a colour's components, or else `grey`. Beyond the image it is NaN, or for `nearest`
  /// 0.
  Image slice(const Plane& plane, Interpolation interpolation) const;

  /// Every component.
  std::vector<double> voxel(const Index& index) const;

  /// It is made at first use, so that slices need not wait for it.
  const Renderer& renderer() const;

 private:
  const Image& shown() const { return is_colour_ ? image_ : grey_; }

  Image image_;
  bool is_colour_;
  Image grey_;
  std::optional<Image> labels_;
  Context context_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Renderer> renderer_;
};

}  // namespace voxlane::viewer
