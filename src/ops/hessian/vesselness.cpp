#include <set>

#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/hessian/measure.hpp"
#include "ops/summary/summary.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {

template <>
struct Value<VesselnessMethod> : Choice<VesselnessMethod> {
  static std::vector<std::string_view> names() { return {"frangi", "sato"}; }
};

namespace {

/// What makes each entry of the tensor comparable across scales.
std::array<double, 6> gains_at(double sigma, const Geometry& grid, bool of_differences) {
  std::array<double, 6> gains{};
  for (int a = 0, entry = 0; a < grid.dimension(); ++a) {
    for (int b = a; b < grid.dimension(); ++b) {
      const double area = grid.spacing[a] * grid.spacing[b] * (a == b ? 1 : 4);
      gains[entry++] = sigma * sigma / (of_differences ? area : 1);
    }
  }
  return gains;
}

/// The largest of `op` over the scales. Of equals, the smallest scale wins.
Image best_over_scales(const Image& image, const VesselnessOptions& options, HessianMeasure op,
                       const std::optional<Image>& range = {}) {
  std::optional<Image> best;
  for (const double sigma : std::set(options.sigmas.begin(), options.sigmas.end())) {
    std::vector<Image> inputs;
    if (best) inputs.push_back(*best);
    if (range) inputs.push_back(*range);
    // Only under a mirror do the differences at the edge see what the smoothing saw.
    inputs.push_back(options.recursive ? hessian(image, {sigma, true})
                                       : gaussian(image, {sigma, 0, Border::reflect}));
    op.dimension = image.geometry().dimension();
    op.takes_differences = !options.recursive;
    op.gains = gains_at(sigma, image.geometry(), op.takes_differences);
    op.follows_best = best.has_value();
    if (op.scale) op.scale = sigma;
    best = Node::computing(op.kind == HessianMeasure::Kind::norm ? "hessian norm" : "vesselness",
                           {image.geometry(), filter_real(image.type()), op.components()},
                           std::make_unique<HessianMeasure>(op), inputs);
  }
  return best.value_or(image);
}

}  // namespace

Image vesselness(const Image& image, const VesselnessOptions& options) {
  using Kind = HessianMeasure::Kind;
  constexpr std::string_view name = "vesselness";
  check_scalar(name, image);
  if (options.sigmas.empty()) fail("{}: give at least one of sigmas", name);
  for (const double sigma : options.sigmas) check_positive(name, "sigmas", sigma);
  const bool is_frangi = options.method == VesselnessMethod::frangi;
  if (!is_frangi && (options.gamma || options.scaled)) {
    fail("{}: method=sato takes neither gamma nor scaled", name);
  }
  HessianMeasure op(is_frangi ? Kind::frangi : Kind::sato);
  op.dimension = image.geometry().dimension();
  op.structure = options.structure;
  op.dark = options.dark;
  op.alpha = options.alpha;
  op.beta = options.beta.value_or(is_frangi ? 0.5 : 2);
  op.gamma = options.gamma;
  op.scaled = options.scaled;
  if (options.with_scale) op.scale = 0;
  op.with_direction = options.with_direction;
  op.check(name);
  if (!op.reads_range()) return best_over_scales(image, options, op);
  // The image is smoothed twice, since keeping it at each scale would take memory for each.
  const Image norms = best_over_scales(image, options, HessianMeasure(Kind::norm));
  return best_over_scales(image, options, op, finite_range(norms));
}

namespace {

const TableEntry vesselness_entry{
    {"vesselness", "How much each voxel looks like a tube, a sheet or a blob, at its best scale",
     "The Hessian is sigma² times the second differences of `gaussian border=reflect`, and is "
     "never stored. A tube of radius r answers most near sigma = 0.7 r, or in 2D r. `frangi` lies "
     "from 0 to 1, and is `objectness` at each scale. `sato` is in the image's units: the weakest "
     "curvature across the structure, lowered by that along it, as ITK's "
     "Hessian3DToVesselnessMeasureImageFilter. Finding the default gamma takes a sweep through the "
     "scales of its own. With with_scale or with_direction the result is a vector image: the "
     "measure, then sigma, then a unit vector along the image's axes whose largest part is "
     "positive. All are 0 where nothing answers, as near a NaN or an infinity."},
    vesselness,
    {{"sigmas", &VesselnessOptions::sigmas, "mm", "the scales, in any order"},
     {"method", &VesselnessOptions::method, "", "whose measure"},
     {"structure", &VesselnessOptions::structure, "", "what to find"},
     {"dark", &VesselnessOptions::dark, "", "find it on a bright ground"},
     {"alpha", &VesselnessOptions::alpha, "",
      "frangi: lower admits flatter cross-sections; sato: higher admits swellings"},
     {"beta", &VesselnessOptions::beta, "",
      "frangi: higher admits shorter objects, by default 0.5; sato: higher admits gaps, by default "
      "2"},
     {"gamma", &VesselnessOptions::gamma, "",
      "frangi: curvature well below this counts as noise; by default half of the Hessian's largest "
      "norm in the whole image"},
     {"scaled", &VesselnessOptions::scaled, "", "frangi: times the largest eigenvalue's magnitude"},
     {"recursive", &VesselnessOptions::recursive, "",
      "take ITK's Hessian, `hessian recursive=true`, which is stored a scale at a time"},
     {"with_scale", &VesselnessOptions::with_scale, "", "add the best sigma"},
     {"with_direction", &VesselnessOptions::with_direction, "",
      "add a tube's axis, or a sheet's normal"}}};

}  // namespace
}  // namespace voxlane
