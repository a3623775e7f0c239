#include "ops/diffusion/anisotropic.hpp"

#include "core/border.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/diffusion/iterations.hpp"
#include "ops/staging.hpp"
#include "ops/summary/summary.hpp"
#include "ops/text/table.hpp"
#include "voxlane/denoise.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {

Box DiffusionStep::input_box(int input, const Box& output, const Index& extent) const {
  return input == 0 ? stencil_box(output, radius(), Border::nearest, extent) : Box::whole(extent);
}

void DiffusionStep::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  Index block{32, group_size / 32, 1};
  block[dimension - 1] *= 32 / size_of(output.type);
  with_real(output.type, [&]<class Real>(Real) {
    const std::array factors{per_mm[0], per_mm[1], per_mm[2], 2 * conductance * conductance,
                             time_step};
    gpu.launch(with_staging({"ops/diffusion/anisotropic.cl", "diffusion_step"}, block, radius(),
                            Border::nearest)
                   .define("Real", output.type)
                   .define("Staged", output.type)
                   .define("to_staged", "")
                   .define("DIMENSION", dimension)
                   .define("BY_CURVATURE", by_curvature ? 1 : 0)
                   .groups_per_unit(sizeof(Real) == 4 ? 3 : 1),
               {output.box.block_counts(block), 512 * Box::whole(block).count()}, inputs[0], output,
               inputs[1], std::vector<Real>(factors.begin(), factors.end()));
  });
}

namespace {

Image diffuse_explicitly(std::string_view name, Image image,
                         const AnisotropicDiffusionOptions& options, bool by_curvature) {
  check_scalar(name, image);
  check_iterations(name, options.iterations);
  check_positive(name, "conductance", options.conductance);
  const Geometry grid = image.geometry();
  DiffusionStep step;
  step.by_curvature = by_curvature;
  step.dimension = grid.dimension();
  step.conductance = std::clamp(options.conductance, 1e-15, 1e15);
  for (int axis = 0; axis < step.dimension; ++axis) step.per_mm[axis] = 1 / grid.spacing[axis];
  const auto [x, y, z] = step.per_mm;
  step.time_step = options.time_step.value_or(1 / std::max({x, y, z, 1.0}) / (2 << step.dimension));
  check_positive(name, "time_step", step.time_step);
  // A header's spacing is rounded to float32.
  if (const double most = 0.5 / (x + y + z); step.time_step > most * (1 + 1e-6)) {
    fail(
        "{}: time_step={} is unstable at this spacing; the most is {:.6g}, and `diffuse` takes any",
        name, step.time_step, most);
  }
  const PixelType real = filter_real(image.type());
  image = cast(image, {real});
  for (int i = 0; i < options.iterations; ++i) {
    const Image slope = gradient_magnitude(image);
    image = Node::computing(name, {grid, real}, std::make_unique<DiffusionStep>(step),
                            {image, finite_mean(slope * slope, real)});
  }
  return image;
}

}  // namespace

Image gradient_anisotropic_diffusion(const Image& image,
                                     const AnisotropicDiffusionOptions& options) {
  return diffuse_explicitly("gradient_anisotropic_diffusion", image, options, false);
}

Image curvature_anisotropic_diffusion(const Image& image,
                                      const AnisotropicDiffusionOptions& options) {
  return diffuse_explicitly("curvature_anisotropic_diffusion", image, options, true);
}

namespace {

const std::vector<Key<AnisotropicDiffusionOptions>> anisotropic_keys{
    {"iterations", &AnisotropicDiffusionOptions::iterations, "", "steps"},
    {"conductance", &AnisotropicDiffusionOptions::conductance, "",
     "edges over this many times the root mean square slope are kept"},
    {"time_step", &AnisotropicDiffusionOptions::time_step, "",
     "by default 1/16, or 1/8 in 2D, times the smallest spacing if that is under 1 mm"}};

const TableEntry gradient_diffusion_entry{
    {"gradient_anisotropic_diffusion", "Perona and Malik's edge-keeping diffusion, as ITK has it",
     "As ITK's GradientAnisotropicDiffusionImageFilter. A time step that can blow up, over 0.5 / "
     "(1/hx + 1/hy + 1/hz), is refused, where ITK warns. NaN and infinities spread as NaN, a voxel "
     "a step, and not to the whole image."},
    gradient_anisotropic_diffusion,
    anisotropic_keys};

const TableEntry curvature_diffusion_entry{
    {"curvature_anisotropic_diffusion", "Edge-keeping diffusion by curvature, as ITK has it",
     "As ITK's CurvatureAnisotropicDiffusionImageFilter, with the differences of "
     "`gradient_anisotropic_diffusion`. NaN and infinities spread as NaN, a voxel a step."},
    curvature_anisotropic_diffusion,
    anisotropic_keys};

}  // namespace
}  // namespace voxlane
