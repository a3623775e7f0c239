#include "algorithms/vessels/ct.hpp"

#include "algorithms/vessels/levels.hpp"
#include "core/linear.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {

// A CT has air and a good deal of tissue, and little between them.
bool is_ct(const Image& grey, const Context& context) {
  const auto counts = histogram(grey, {3, -1050, 150}, context).counts;
  return 2 * counts[1] < std::min(counts[0], counts[2]) &&
         10 * counts[2] > grey.geometry().voxel_count();
}

std::optional<BloodPool> find_blood_pool(const Image& ct, const Context& context) {
  constexpr double enhanced = 150;
  constexpr double depth_mm = 6;
  constexpr double least_volume_mm3 = 20e3;
  const Geometry& grid = ct.geometry();
  const Image smooth = gaussian(ct, {.sigma = 0.75}).evaluate(context);
  const Image deep = (distance(smooth < enhanced) > depth_mm).evaluate(context);
  const double voxels = share_in(deep, context) * static_cast<double>(grid.voxel_count());
  if (grid.dimension() == 2 || voxels * voxel_volume(grid) < least_volume_mm3) return {};

  // Blood is even, where spongy bone is mottled and solid bone far denser.
  const double level = quantile(smooth, deep, 0.5, context);
  const double spread =
      quantile(smooth, deep, 0.75, context) - quantile(smooth, deep, 0.25, context);
  if (level < 200 || level > 800 || spread > level / 4) return {};
  const Image blood = threshold(smooth, {0.6 * level, 1.4 * level});
  const Image core = remove_small(mask(deep, {blood}), {.min_volume = least_volume_mm3 / 20});
  return BloodPool{mask(distance(core) < depth_mm, {smooth > 0.6 * level}).evaluate(context),
                   level};
}

std::pair<double, double> contrast_window(const std::optional<BloodPool>& pool) {
  if (!pool) return {100, 600};
  return {std::max(0.3 * pool->level, 100.0), 1.1 * pool->level};
}

}  // namespace voxlane
