// Weickert, ter Haar Romeny and Viergever, "Efficient and reliable schemes for nonlinear diffusion
// filtering" (1998): each step is the mean of an implicit step along each axis.

#include "ops/arguments.hpp"
#include "ops/diffusion/iterations.hpp"
#include "ops/expression.hpp"
#include "ops/summary/summary.hpp"
#include "ops/text/table.hpp"
#include "ops/tridiagonal/tridiagonal.hpp"
#include "voxlane/denoise.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

constexpr std::string_view diffuse_name = "diffuse";

/// `mean_square` stands for the contrast's square if the options have none.
Image diffusivities(const Image& slope, const Image& mean_square, const DiffuseOptions& options) {
  Expression e;
  const auto number = [&](double value) { return e.constant(value, slope.type()); };
  const auto square = [&](int term) { return e.apply(Opcode::multiply, term, term); };
  const int length = e.voxel(slope);
  // A constant image has no slope to take a contrast from.
  const int s2 = options.contrast
                     ? square(e.apply(Opcode::divide, length, number(*options.contrast)))
                     : e.apply(Opcode::divide, square(length),
                               e.apply(Opcode::at_least, e.uniform(mean_square, 0), number(1e-37)));
  if (options.diffusivity == Diffusivity::rational) {
    e.apply(Opcode::divide, number(1), e.apply(Opcode::add, number(1), s2));
  } else if (options.diffusivity == Diffusivity::exponential) {
    e.apply(Opcode::exponential, e.apply(Opcode::multiply, number(-1), s2));
  } else {
    const int x = e.apply(Opcode::divide, number(3.315), square(square(s2)));
    const int direct =
        e.apply(Opcode::subtract, number(1),
                e.apply(Opcode::exponential, e.apply(Opcode::multiply, number(-1), x)));
    // For a small x that difference is mostly rounding, which a long time step would magnify.
    const int series =
        e.apply(Opcode::divide, x,
                e.apply(Opcode::add, number(1), e.apply(Opcode::multiply, x, number(0.5))));
    e.choose(e.apply(Opcode::less, x, number(slope.type() == PixelType::float32 ? 1e-2 : 1e-5)),
             series, direct);
  }
  return e.image("diffusivity");
}

}  // namespace

Image diffuse(const Image& image, const DiffuseOptions& options) {
  check_scalar(diffuse_name, image);
  check_iterations(diffuse_name, options.iterations);
  check_positive(diffuse_name, "time_step", options.time_step);
  check_positive(diffuse_name, "contrast", options.contrast.value_or(1));
  const Geometry& grid = image.geometry();
  const int axes = grid.dimension();
  const auto sigma = per_axis(diffuse_name, "sigma", options.sigma, grid, 1e30);
  const PixelType real = filter_real(image.type());
  Image values = cast(image, {real});
  std::optional<Image> mean_square;
  for (int i = 0; i < options.iterations; ++i) {
    std::optional<Image> diffusivity;
    if (options.diffusivity != Diffusivity::linear) {
      const Image slope = gradient_magnitude(gaussian(values, {sigma}));
      if (!mean_square) mean_square = finite_mean(slope * slope, real);
      diffusivity = diffusivities(slope, *mean_square, options);
    }
    const auto along = [&](int axis) {
      const double coupling = axes * options.time_step / (grid.spacing[axis] * grid.spacing[axis]);
      // Far beyond any that changes a bit, and far below overflow.
      return implicit_step(diffuse_name, values, diffusivity, axis, std::min(coupling, 1e25));
    };
    Image sum = along(0);
    for (int axis = 1; axis < axes; ++axis) sum = sum + along(axis);
    values = sum / axes;
  }
  return values;
}

template <>
struct Value<Diffusivity> : Choice<Diffusivity> {
  static std::vector<std::string_view> names() {
    return {"rational", "exponential", "weickert", "linear"};
  }
};

namespace {

const TableEntry diffuse_entry{
    {"diffuse", "Edge-keeping diffusion that is stable at any time step",
     "Weickert's additive operator splitting, with no flow through the border. It keeps the mean, "
     "and stays within the image's range. Where nothing stops it, a total time of t smooths as a "
     "Gaussian of sigma √(2t); long steps get there sooner, and less evenly. NaN and infinities "
     "spread as NaN along whole lines, and so over the image."},
    diffuse,
    {{"iterations", &DiffuseOptions::iterations, "", "steps"},
     {"time_step", &DiffuseOptions::time_step, "mm²", "of each"},
     {"contrast", &DiffuseOptions::contrast, "value/mm",
      "the slope from which edges are kept; by default the root mean square slope at the start"},
     {"sigma", &DiffuseOptions::sigma, "mm", "smooths the image whose slope is taken"},
     {"diffusivity", &DiffuseOptions::diffusivity, "",
      "with s = slope / contrast: 1/(1 + s²), exp(−s²), 1 − exp(−3.315/s⁸), or 1"}}};

}  // namespace
}  // namespace voxlane
