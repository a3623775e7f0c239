#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "algorithms/registration/extent.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// The values that become 0 and 1.
struct Window {
  double lower, upper;
};

/// One of the two scans, in grey and in its frame.
class Scan {
 public:
  /// `role` names it in errors.
  Scan(std::string_view role, const Image& image, const std::optional<Image>& mask,
       const Context& context);

  /// Not if its values go far below 0, as CT's do.
  bool can_have_gain() const { return window.lower >= -window.upper / 10; }

  /// Divided by the smooth gain that N4 finds.
  Scan without_bias(const Context& context) const;

  /// Masked further than `margin` mm from any value above the window's lower end.
  Scan without_blank(double margin, const Context& context) const;

  /// From 0 to 1 and NaN where masked, at `resolution` and then each time twice as coarse.
  std::vector<Image> pyramid(double resolution, int levels) const;

  /// The centre of the mask, or of what stands out in a level of the pyramid.
  Point centroid(const Image& level, const Context& context) const;

  const Affine& to_patient() const { return to_patient_; }
  const Geometry& grid() const { return values_.geometry(); }

  /// Around the voxels that count.
  const Extent& extent() const { return extent_; }

  /// Of the voxels that count, in mm³ or mm².
  double volume() const { return volume_; }

  /// At first it holds all but the rarest values, so that no outlier matters.
  Window window{};

 private:
  Image in_frame(const Image& mask) const;
  void count_only(const Image& voxels, const Context& context);
  void find_window(const Context& context);

  std::string_view role_;
  Affine to_patient_;
  Image values_;
  /// What is finite, no padding, and in the user's mask, unless that is all.
  std::optional<Image> mask_;
  bool has_user_mask_;
  Extent extent_;
  double volume_ = extent_.volume();
};

}  // namespace voxlane
