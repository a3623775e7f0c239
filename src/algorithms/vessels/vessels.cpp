#include "voxlane/vessels.hpp"

#include "algorithms/vessels/branches.hpp"
#include "algorithms/vessels/outline.hpp"
#include "ops/surface/surface.hpp"
#include "ops/thin/thin.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {

Vessels vessels(const Image& scan, const VesselsOptions& options, const Context& context) {
  const Angiogram angiogram = prepare_angiogram(scan, options, context);
  const Outline outline = outline_vessels(angiogram, context);
  Skeleton skeleton(thin(outline.mask), context);
  prune_spurs(skeleton, outline.height, angiogram, context);
  return {.scan = angiogram.scan,
          .vesselness = outline.vesselness,
          .mask = outline.mask,
          .centerlines = skeleton.image(),
          .branches =
              as_trees(measure_branches(skeleton, outline.height, angiogram, context), skeleton),
          .surface = iso_surface(outline.level, context),
          .min_radius = angiogram.min_radius,
          .max_radius = angiogram.max_radius,
          .polarity = angiogram.dark ? Polarity::dark : Polarity::bright,
          .tissue_ceiling = std::isinf(angiogram.ceiling)
                                ? std::nullopt
                                : std::optional(angiogram.ceiling + angiogram.offset),
          .blood_pool = angiogram.pool ? std::optional(angiogram.pool->level) : std::nullopt};
}

}  // namespace voxlane
