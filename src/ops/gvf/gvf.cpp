// Xu and Prince, "Snakes, shapes, and gradient vector flow" (1998).

#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/diffusion/iterations.hpp"
#include "ops/gvf/equation.hpp"
#include "ops/gvf/relaxation.hpp"
#include "ops/gvf/solve.hpp"
#include "ops/numbers.hpp"
#include "ops/summary/summary.hpp"
#include "ops/text/table.hpp"
#include "voxlane/flow.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

constexpr std::string_view gvf_name = "gvf";

Image edge_slopes(const Image& image, bool use_direction) {
  if (image.components() == 1) return gradient(image, {use_direction});
  // `gradient` gives three for a slice that is not axial.
  const int dimension = image.geometry().dimension();
  if (image.components() != dimension && image.components() != 3) {
    fail("{}: an image with {} components is neither an edge map nor a gradient in {}D", gvf_name,
         image.components(), dimension);
  }
  return cast(image, {filter_real(image.type())});
}

/// The time step times mu, as one voxel. Steps are stable while that, times the equation's largest
/// eigenvalue, is at most 2.
Image explicit_rate(const Image& weights, const GvfOptions& options) {
  const double of_laplacian = 2 * laplacian_diagonal(weights.geometry());
  if (!options.time_step) {
    const Image heaviest = crop(finite_range(weights), {.start = {1, 0}, .size = 1});
    // At 2 itself, a chequerboard would never fade. The floor is for one voxel without a slope.
    return 1.8 / (clamp(heaviest, {.lower = 1e-30}) + of_laplacian);
  }
  const double time_step = *options.time_step;
  check_positive(gvf_name, "time_step", time_step);
  // A header's spacing is rounded to float32.
  if (const double most = 2 / (options.mu * of_laplacian); time_step > most * (1 + 1e-6)) {
    fail(
        "{}: time_step={} is unstable at this mu and spacing, where the most is {:.6g}; leave it "
        "out for a stable one",
        gvf_name, time_step, most);
  }
  return numbers({time_step * options.mu}, weights.type());
}

Image iterated_flow(const Image& slopes, int iterations, const GvfOptions& options) {
  check_iterations(gvf_name, iterations);
  if (options.tolerance) fail("{}: give tolerance or iterations, not both", gvf_name);
  const Image weights = flow_weights(slopes, options.mu);
  return relaxed(slopes, {weights, weights * slopes}, Relaxation::Kind::euler,
                 explicit_rate(weights, options), iterations);
}

Image converged_flow(const Image& slopes, const GvfOptions& options) {
  if (options.time_step) fail("{}: time_step needs iterations", gvf_name);
  const double tolerance = options.tolerance.value_or(1e-5);
  if (!(tolerance >= 1e-15 && tolerance < 1)) {
    fail("{}: tolerance must be at least 1e-15 and under 1, not {}", gvf_name, tolerance);
  }
  const auto solve = [tolerance, mu = options.mu](const std::vector<Image>& inputs,
                                                  Rounds& rounds) {
    return solve_flow(inputs[0], mu, tolerance, rounds);
  };
  return Node::looping(gvf_name, Format::like(slopes, slopes.type()), solve, {slopes});
}

}  // namespace

Image gvf(const Image& image, const GvfOptions& options) {
  check_positive(gvf_name, "mu", options.mu);
  const Image slopes = edge_slopes(image, options.use_direction);
  return options.iterations ? iterated_flow(slopes, *options.iterations, options)
                            : converged_flow(slopes, options);
}

namespace {

const TableEntry gvf_entry{
    {"gvf", "Xu and Prince's gradient vector flow, which leads to edges from afar",
     "The field v with mu ∇²v = |g|² (v − g), per mm, with no flow through the border. g is the "
     "`gradient` of an edge map, which should first be scaled to 0..1 with `rescale`; a vector "
     "image is taken as g itself. Multigrid runs until the residual is `tolerance` of that of v = "
     "0, with each voxel's equation divided by its diagonal, or until the field is right to "
     "rounding. It refuses NaN and infinities, which explicit steps spread a voxel at a time. "
     "Those are stable up to a time step of 2 / (4 mu Σ1/h² + max|g|²). One that is given is held "
     "only to 2 / (4 mu Σ1/h²), so it can blow up at strong edges."},
    gvf,
    {{"mu", &GvfOptions::mu, "value²", "higher is smoother, and heeds weak edges less"},
     {"tolerance", &GvfOptions::tolerance, "", "where multigrid stops; by default 1e-5"},
     {"iterations", &GvfOptions::iterations, "",
      "explicit steps from v = g, in place of multigrid"},
     {"time_step", &GvfOptions::time_step, "", "of each; by default 0.9 of the stable limit"},
     {"use_direction", &GvfOptions::use_direction, "",
      "an edge map gives components along L, P and S, not along the image's axes"}}};

}  // namespace
}  // namespace voxlane
