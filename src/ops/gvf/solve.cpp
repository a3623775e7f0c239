#include "ops/gvf/solve.hpp"

#include <cmath>

#include "ops/gvf/dot.hpp"
#include "ops/gvf/equation.hpp"
#include "ops/gvf/multigrid.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

/// A cycle gains about a digit.
constexpr int most_cycles = 60;

/// Each equation is divided by its diagonal, or strong edges would hide all other voxels.
double residual_norm(const Image& residual, const Image& weights, Rounds& rounds) {
  const Image scaled = residual / (weights + laplacian_diagonal(weights.geometry()));
  return std::sqrt(dot_product(scaled, scaled, rounds));
}

/// The weights alone decide the field's mean. Where they are faint, the rounding of the Laplacian
/// moves it, and no residual shows that.
void check_weights_hold(double total_weight, const Image& slopes, double tolerance) {
  const double rounding = slopes.type() == PixelType::float32 ? 0x1p-24 : 0x1p-53;
  const Geometry& grid = slopes.geometry();
  const double drift =
      rounding * rounding * laplacian_diagonal(grid) * std::sqrt(grid.voxel_count()) / total_weight;
  if (drift > std::max(tolerance, 4 * rounding)) {
    fail("gvf: the edges are too faint beside mu for {}; `rescale` the image",
         name_of(slopes.type()));
  }
}

}  // namespace

Image solve_flow(const Image& slopes, double mu, double tolerance, Rounds& rounds) {
  std::optional<Image> g = rounds.keep(slopes);
  const double squares = dot_product(*g, *g, rounds);
  // Without any edge, every constant field is a solution. Explicit steps would stay at 0.
  if (squares == 0) return *g;
  check_weights_hold(squares / mu, slopes, tolerance);
  const Image weights = rounds.keep(flow_weights(*g, mu));
  Image residual = rounds.keep(weights * *g);
  g.reset();

  const double first_norm = residual_norm(residual, weights, rounds);
  if (!std::isfinite(first_norm)) {
    fail("gvf: the image has NaN or infinity, or slopes too steep for {}; `rescale` it",
         name_of(weights.type()));
  }
  const Multigrid multigrid(weights, rounds);
  const auto plus = [&](const Image& image, double factor, const Image& other) {
    return rounds.keep(image + factor * other);
  };
  Image field = rounds.keep(0 * residual);
  Image direction = field;
  double energy = HUGE_VAL;
  for (int cycle = 0; cycle < most_cycles; ++cycle) {
    {
      const Image correction = rounds.keep(multigrid.cycle(residual));
      const double last_energy = std::exchange(energy, dot_product(residual, correction, rounds));
      direction = plus(correction, energy / last_energy, direction);
    }
    const Image response = rounds.keep(left_side(weights, direction));
    const double length = energy / dot_product(direction, response, rounds);
    if (!(length > 0 && length < 1e30)) break;
    field = plus(field, length, direction);
    // Updated and not computed afresh, so it goes on falling when the field is right to rounding.
    residual = plus(residual, -length, response);
    const double share = residual_norm(residual, weights, rounds) / first_norm;
    if (share <= tolerance) return field;
    if (share < 1) rounds.report(std::log(share) / std::log(tolerance));
  }
  fail(
      "gvf: multigrid cannot reach tolerance={} in {} on this image; raise it, or `rescale` the "
      "image",
      tolerance, name_of(weights.type()));
}

}  // namespace voxlane
