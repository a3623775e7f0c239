#include "algorithms/registration/scan.hpp"

#include "algorithms/quantile.hpp"
#include "algorithms/registration/frame.hpp"
#include "ops/arguments.hpp"
#include "voxlane/bias.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/morphology.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/resample.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {
namespace {

/// The share of the voxels that lie beyond the window, at either end.
constexpr double rare_share = 0.001;

/// In HU. Air reads no lower, even with noise.
constexpr double below_air = -1150;

Image as_grey(const Image& image, std::string_view name) {
  if (image.components() == 3 || image.components() == 4)
    return cast((component(image, {0}) + component(image, {1}) + component(image, {2})) / 3, {});
  check_scalar("register", image, name);
  return cast(image, {});
}

Image is_finite(const Image& image) {
  return image * 0 == 0;
}

/// Whether a scanner has filled what lies beyond its field of view with one value far below air.
/// The edge of that would be the strongest in the scan, and does not move with the patient.
bool is_padded_ct(const Image& values, const Summary& all, const Context& context) {
  if (!(all.min < below_air)) return false;
  const Summary rest = summarize(mask(values, {values > below_air, NAN}), context);
  const double lowest = summarize(values == all.min, context).mean *
                        static_cast<double>(values.geometry().voxel_count());
  return rest.min < rest.max && lowest > 1 &&
         2 * lowest > static_cast<double>(all.count - rest.count);
}

/// Axes that are nearly as coarse stay as they are, and thin ones keep a few voxels.
Geometry coarser(const Geometry& grid, double resolution) {
  Index size = grid.size;
  std::array spacing = grid.spacing;
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    const double length = static_cast<double>(size[axis]) * spacing[axis];
    const auto count = static_cast<int64_t>(std::clamp(std::round(length / resolution), 4.0, 1e9));
    if (4 * count > 3 * size[axis]) continue;
    size[axis] = count;
    spacing[axis] = length / static_cast<double>(count);
  }
  return centred_grid(size, spacing);
}

/// Smoothed so that it is as sharp for `grid` as it was for its own.
Image brought_down(const Image& image, const Geometry& grid) {
  const Geometry& own = image.geometry();
  if (own == grid) return image;
  std::array<double, 3> sigma{};
  for (int axis = 0; axis < 3; ++axis) {
    const double growth = std::pow(grid.spacing[axis], 2) - std::pow(own.spacing[axis], 2);
    sigma[axis] = 0.45 * std::sqrt(growth);
  }
  return resample(gaussian(image, {sigma}), {.like = grid});
}

}  // namespace

Scan::Scan(std::string_view role, const Image& image, const std::optional<Image>& mask,
           const Context& context)
    : role_(role),
      to_patient_(frame_of(image.geometry())),
      values_(into_frame(as_grey(image, fmt::format("the {} image", role)), to_patient_,
                         centred_grid(image.geometry().size, image.geometry().spacing), NAN)
                  .evaluate(context)),
      has_user_mask_(mask),
      extent_(Extent::of(grid())) {
  const Summary all = summarize(values_, context);
  const bool is_padded = is_padded_ct(values_, all, context);
  if (is_padded) values_ = voxlane::mask(values_, {values_ > below_air, NAN}).evaluate(context);
  if (mask || is_padded || all.count < grid().voxel_count()) {
    const Image counts = is_finite(values_);
    count_only(mask ? voxlane::mask(counts, {in_frame(*mask)}) : counts, context);
  }
  find_window(context);
}

Image Scan::in_frame(const Image& mask) const {
  const Image inside = as_grey(mask, fmt::format("the {} mask", role_)) != 0;
  try {
    return into_frame(inside, to_patient_, grid(), 0) > 0.5;
  } catch (const Error& error) {
    fail("register: the {} mask cannot be laid on its image: {}", role_, error.what());
  }
}

void Scan::count_only(const Image& voxels, const Context& context) {
  mask_ = voxels.evaluate(context);
  const std::vector inside = measure_labels(*mask_, {}, context);
  if (inside.empty()) {
    fail(
        "register: the {} {}", role_,
        has_user_mask_ ? "mask is empty, or does not meet its image" : "image has no finite voxel");
  }
  extent_ = Extent::of(grid(), {inside[0].start, inside[0].size});
  volume_ = inside[0].volume;
}

void Scan::find_window(const Context& context) {
  const Image counted = mask_ ? mask(values_, {*mask_, NAN}) : values_;
  // A hundred thousand voxels tell enough.
  std::array<int, 3> factor{1, 1, 1};
  for (int axis = 0; axis < grid().dimension(); ++axis) {
    const double apart = std::min(extent_.cell_side(1e5), extent_.length(axis) / 4);
    factor[axis] = static_cast<int>(std::clamp(apart / grid().spacing[axis], 1.0, 64.0));
  }
  const Image few = shrink(counted, {factor, false}).evaluate(context);
  window = {quantile(few, is_finite(few), rare_share, context),
            quantile(few, is_finite(few), 1 - rare_share, context)};
  if (window.lower < window.upper) return;
  const Summary all = summarize(counted, context);
  window = {all.min, all.max};
  if (all.min == all.max) {
    fail("register: the {} image is {} everywhere{}, so there is nothing to align", role_, all.min,
         has_user_mask_ ? " in its mask" : "");
  }
}

Scan Scan::without_bias(const Context& context) const {
  Scan corrected = *this;
  corrected.values_ = correct_bias(values_).evaluate(context);
  corrected.find_window(context);
  return corrected;
}

Scan Scan::without_blank(double margin, const Context& context) const {
  std::array<int, 3> radius{};
  for (int axis = 0; axis < grid().dimension(); ++axis)
    radius[axis] = static_cast<int>(std::min(std::ceil(margin / grid().spacing[axis]), 100.0));
  const Image near = dilate(values_ > window.lower, {radius, Shape::box});
  Scan part = *this;
  part.count_only(mask_ ? mask(near, {*mask_}) : near, context);
  return part;
}

std::vector<Image> Scan::pyramid(double resolution, int levels) const {
  Image values = mask_ ? mask(values_, {is_finite(values_), window.lower}) : values_;
  values = clamp((values - window.lower) / (window.upper - window.lower), {0, 1});
  std::optional<Image> share = mask_;
  std::vector<Image> all;
  for (int number = 0; number < levels; ++number) {
    const Geometry level = coarser(values.geometry(), std::ldexp(resolution, number));
    values = brought_down(values, level);
    if (share) share = brought_down(*share, level);
    // Coarse voxels that are partly inside count, or a thin mask would vanish.
    all.push_back(share ? mask(values, {*share > 0.25, NAN}) : values);
  }
  return all;
}

Point Scan::centroid(const Image& level, const Context& context) const {
  const std::vector found = measure_labels(
      has_user_mask_ ? is_finite(level) : level > summarize(level, context).mean, {}, context);
  return found.empty() ? extent_.centre() : found[0].centroid;
}

}  // namespace voxlane
