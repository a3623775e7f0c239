// Deriche, "Recursively implementing the Gaussian and its derivatives" (1993), with the constants
// and the normalisation of ITK's RecursiveGaussianImageFilter.

#include "ops/recursive/recursive.hpp"

#include "core/types.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

using Pair = std::array<std::complex<double>, 2>;

constexpr int max_recursive_order = 2;
constexpr double max_sigma_in_voxels = 1 << 18;

// At n >= 0 voxels the response is the sum of Re(amplitude exp(exponent n / sigma)).
constexpr Pair exponents{{{-1.3932, 0.6681}, {-1.3732, 2.0787}}};
constexpr std::array<Pair, max_recursive_order + 1> amplitudes{
    {{{{1.3530, -1.8151}, {-0.3531, -0.0902}}},
     {{{-0.6724, 3.4327}, {0.6724, -0.6100}}},
     {{{-1.3563, -5.2318}, {0.3446, 2.2355}}}}};

/// The sum of n to the `power` times the response, over both sides, where it has that parity.
double moment(int power, const Pair& amplitude, const Pair& poles) {
  double sum = 0;
  for (int k = 0; k < 2; ++k) {
    const std::complex<double> p = poles[k];
    const std::array series{1.0 + p, 2.0 * p, 2.0 * p * (1.0 + p)};
    sum += (amplitude[k] * series[power] / std::pow(1.0 - p, power + 1)).real();
  }
  return sum;
}

Waves gaussian_waves(double sigma, double spacing, int order) {
  const Pair poles{std::exp(exponents[0] * spacing / sigma),
                   std::exp(exponents[1] * spacing / sigma)};
  Pair amplitude = amplitudes[order];
  if (order == 2) {
    // Enough of the Gaussian is taken away for a constant to give 0.
    const double excess = moment(0, amplitude, poles) / moment(0, amplitudes[0], poles);
    for (int k = 0; k < 2; ++k) amplitude[k] -= excess * amplitudes[0][k];
  }
  // So that 1, x and x²/2 each give 1.
  const double wanted = std::array{1.0, -1 / spacing, 2 / (spacing * spacing)}[order];
  const double scale = wanted / moment(order, amplitude, poles);

  Waves waves{
      .decay = {}, .gain = {}, .own = order == 0 ? 1.0 : 0, .mirror = order == 1 ? -1.0 : 1};
  for (int k = 0; k < 2; ++k) {
    waves.decay[k] = poles[k] - 1.0;
    waves.gain[k] = scale * amplitude[k] / waves.decay[k];
  }
  return waves;
}

const TableEntry recursive_gaussian_entry{
    {"recursive_gaussian", "Smooth with ITK's recursive Gaussian, or take its derivatives",
     "As ITK's SmoothingRecursiveGaussianImageFilter: within 0.3% of the Gaussian's peak from a "
     "sigma of one voxel up, at the same cost for any sigma. The edge voxel is repeated, and a NaN "
     "or an infinity spreads over the whole image. Unlike ITK it takes axes of under four voxels, "
     "and its derivatives are per mm."},
    recursive_gaussian,
    {{"sigma", &RecursiveGaussianOptions::sigma, "mm",
      "standard deviation; 0 leaves an axis alone"},
     {"order", &RecursiveGaussianOptions::order, "", "of the derivative along each axis, 0 to 2"}}};

}  // namespace

Index RecursivePass::states_size(const Box& output) const {
  return {output.count() / output.size[axis_], 4, divide_up(length_, gpu_chunk())};
}

int64_t RecursivePass::scratch_bytes(const Box& output, bool on_gpu) const {
  return on_gpu ? Box::whole(states_size(output)).count() * size_of(real_) : 0;
}

void RecursivePass::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index size = states_size(output.box);
  with_real(real_, [&]<class Real>(Real) {
    std::vector<Real> waves;
    for (const auto value : {waves_.decay[0], waves_.decay[1], waves_.gain[0], waves_.gain[1],
                             std::complex(waves_.own, waves_.mirror)}) {
      waves.insert(waves.end(), {static_cast<Real>(value.real()), static_cast<Real>(value.imag())});
    }
    gpu.launch(Kernel("ops/recursive/recursive.cl", "recursive")
                   .define("Real", real_)
                   .define("AXIS", axis_)
                   .define("CHUNK", gpu_chunk())
                   .groups_per_unit(sizeof(Real) == 4 ? 3 : 2),
               {{divide_up(size[0], group_size), 1, 1}, 48 * length_ * group_size}, inputs[0],
               output, gpu.scratch(real_, size), waves);
  });
}

Image recursive_gaussian(const Image& image, const RecursiveGaussianOptions& options) {
  constexpr std::string_view name = "recursive_gaussian";
  const Geometry& geometry = image.geometry();
  const auto sigma = per_axis(name, "sigma", options.sigma, geometry, 1e30);
  const auto order = per_axis(name, "order", options.order, geometry, max_recursive_order);
  if (geometry.dimension() == 2 && order[2] > 0) {
    fail("{}: a 2D image has no derivative along z", name);
  }
  const PixelType real = filter_real(image.type());
  Image result = image;
  // ITK's order. It also leaves the passes that can work in slabs next to the output.
  for (const int axis : {2, 0, 1}) {
    const double spacing = geometry.spacing[axis];
    if (order[axis] > 0 && sigma[axis] < spacing / 8) {
      fail("{}: a derivative along {} needs a sigma of at least {:g}, not {}", name,
           axis_names[axis], spacing / 8, sigma[axis]);
    }
    if (order[axis] == 0 && (sigma[axis] < spacing / 64 || geometry.size[axis] == 1)) continue;
    if (sigma[axis] > max_sigma_in_voxels * spacing) {
      fail("{}: sigma={} is {:g} voxels along {}, and the most is {}", name, sigma[axis],
           sigma[axis] / spacing, axis_names[axis], max_sigma_in_voxels);
    }
    const Waves waves = gaussian_waves(sigma[axis], spacing, order[axis]);
    result = Node::computing(
        name, Format::like(image, real),
        std::make_unique<RecursivePass>(waves, axis, geometry.size[axis], real), {result});
  }
  return cast(result, {real});
}

}  // namespace voxlane
