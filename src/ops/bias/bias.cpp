// A few samples give a lattice, and the lattice gives the field in any box, so only the last pass
// is of the image's size.

#include "voxlane/bias.hpp"

#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/bias/estimate.hpp"
#include "ops/bias/gain.hpp"
#include "ops/gather/gather.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {
namespace {

constexpr int most_bias_iterations = 1000;

double bias_grid_spacing(std::string_view name, const Geometry& grid, std::optional<double> given) {
  const double side = bias::longest_side(grid);
  if (!given) return side > 0 ? std::clamp(75.0, side / 16, side / 2) : 1;
  check_positive(name, "grid_spacing", *given);
  // With room for the digits that the message drops.
  if (const double least = side / bias::most_spans; *given < least * (1 - 5e-6)) {
    fail("{}: grid_spacing must be at least {:.6g}, which is 1/{} of the longest side, not {}",
         name, least, bias::most_spans, *given);
  }
  return *given;
}

Image bias_samples(const Image& image, const bias::Sampling& sampling) {
  Selection picked{{.size = sampling.size}};
  for (int axis = 0; axis < 3; ++axis) {
    picked.sources[axis].index = [=](int64_t i) {
      return sampling.first[axis] + i * sampling.step[axis];
    };
  }
  return gather("bias samples", image, picked);
}

Image n4_field(std::string_view name, const Image& image, const CorrectBiasOptions& options) {
  check_scalar(name, image);
  if (options.iterations < 1 || options.iterations > most_bias_iterations) {
    fail("{}: iterations must be 1 to {}, not {}", name, most_bias_iterations, options.iterations);
  }
  const Geometry& grid = image.geometry();
  const double grid_spacing = bias_grid_spacing(name, grid, options.grid_spacing);
  const bias::Sampling sampling(grid, grid_spacing);
  Image samples = cast(bias_samples(image, sampling), {PixelType::float32});
  if (options.mask) {
    check_scalar(name, *options.mask, "the mask");
    check_same_grid(name, image, *options.mask);
    samples = mask(samples, {bias_samples(*options.mask, sampling)});
  }

  const std::vector<bias::Lattice> lattices = bias::lattices_over(grid, grid_spacing);
  auto estimate = std::make_unique<bias::Estimate>(name, sampling, lattices, options.iterations,
                                                   options.mask.has_value());
  const Image table = estimate->table();
  const Image controls =
      Node::computing("bias lattice", {{.size = lattices.back().size}, PixelType::float32},
                      std::move(estimate), {samples, table});
  return Node::computing(name, {grid, PixelType::float32},
                         std::make_unique<bias::Gain>(lattices.back()), {controls});
}

}  // namespace

Image bias_field(const Image& image, const CorrectBiasOptions& options) {
  return n4_field("bias_field", image, options);
}

Image correct_bias(const Image& image, const CorrectBiasOptions& options) {
  return image / n4_field("correct_bias", image, options);
}

namespace {

struct BiasStep {
  ImageSource mask;
  std::optional<double> grid_spacing;
  int iterations = CorrectBiasOptions{}.iterations;
};

TableEntry bias_entry(const TableEntry::About& about,
                      Image (*function)(const Image&, const CorrectBiasOptions&)) {
  const auto run = [function](const Image& image, const BiasStep& step) {
    return function(image, {step.mask ? std::optional(step.mask()) : std::nullopt,
                            step.grid_spacing, step.iterations});
  };
  return {
      about,
      TableEntry::Function<BiasStep>(run),
      {{"mask", &BiasStep::mask, "", "where to find the field; by default the foreground"},
       {"grid_spacing", &BiasStep::grid_spacing, "mm",
        "between the finest control points; by default 75, but 1/16 to 1/2 of the longest side"},
       {"iterations", &BiasStep::iterations, "", "at each level"}}};
}

const TableEntry correct_bias_entry = bias_entry(
    {"correct_bias", "Divide out the smooth gain of an MR scan, by N4",
     "As ITK's N4BiasFieldCorrectionImageFilter with its default width and Wiener noise, but with "
     "no early stop. The first level has one span across the image, and each further one halves "
     "the spacing. The field is found from about 100,000 evenly spaced voxels, or four to a span "
     "if that is more. Only those count that lie between 1/4 (in a mask, 1/16) and 4 times the "
     "foreground's typical value, and the field's geometric mean over them is 1. So zeros, "
     "negative values, NaN, infinities and stray bright voxels do not disturb it; if no sample is "
     "positive, that is an error. Where over 0.5% are several times brighter than the tissue, they "
     "pass for the foreground, so give a mask. N4 takes some anatomy for gain: a brain with no "
     "bias changes by 3 to 5%, and by more with a finer grid or more iterations, which a strong "
     "field needs. It is not for CT."},
    correct_bias);

const TableEntry bias_field_entry =
    bias_entry({"bias_field", "The float32 gain that `correct_bias` divides by",
                "NaN and infinities do not count."},
               bias_field);

}  // namespace
}  // namespace voxlane
