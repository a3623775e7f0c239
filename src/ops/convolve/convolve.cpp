#include "voxlane/convolve.hpp"

#include "core/types.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/convolve/direct.hpp"
#include "ops/convolve/normalize.hpp"
#include "ops/convolve/spectral.hpp"
#include "ops/stencil.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {

template <>
struct Value<ConvolveMethod> : Choice<ConvolveMethod> {
  static std::vector<std::string_view> names() { return {"auto", "direct", "fft"}; }
};

namespace {

/// Less work than this, in taps, is over before an FFT library has been loaded.
constexpr double least_taps_for_fft = 1e8;

Image convolve_directly(const Image& image, const Image& weights, Border border) {
  const Footprint kernel{weights.geometry().size};
  return stencil(image, kernel.after(), border, [&](const Image& input, Border rule) {
    return Node::computing("convolve", Format::like(input, weights.type()),
                           std::make_unique<DirectConvolution>(kernel, rule), {input, weights});
  });
}

Image convolve_by_fft(const Image& image, const Image& weights, Border border,
                      const BlockGrid& grid) {
  const PixelType real = weights.type();
  const auto [x, y, z] = grid.block;
  if (2 * x > max_axis_size || std::max(y, z) > max_axis_size) {
    fail("convolve: a kernel of {} is too long for an FFT; use method=direct",
         fmt::join(grid.kernel.size, "x"));
  }
  const Image spectrum = Node::computing("kernel_spectrum", {{.size = {2 * x, y, z}}, real},
                                         std::make_unique<KernelSpectrum>(grid, real), {weights});
  const auto filter = [&](const Image& input, Border rule, const Index& margin) {
    return Node::computing("convolve", Format::like(image, real),
                           std::make_unique<SpectralConvolution>(grid, real, rule, margin),
                           {input, spectrum});
  };
  Image whole = filter(image, border, {0, 0, 0});
  // As `stencil` does, but the blocks must stay where they are for the bits to be the same.
  const Index margin = grid.kernel.after();
  if (border != Border::wrap || std::ranges::count(margin, 0) >= 2 ||
      std::ranges::max(grid.image) + 2 * std::ranges::max(margin) > max_axis_size) {
    return whole;
  }
  const Image padded = pad(image, {.before = margin, .after = margin, .border = border});
  return Node::with_tiled_form(whole, filter(padded, Border::nearest, margin));
}

}  // namespace

Image convolve(const Image& image, const ConvolveOptions& options) {
  check_scalar("convolve", options.kernel, "the kernel");
  const Geometry& geometry = image.geometry();
  const Footprint kernel{options.kernel.geometry().size};
  if (geometry.dimension() == 2 && kernel.size[2] > 1) {
    fail("convolve: a 2D image takes a 2D kernel, not one of {}; choose a slice with `slice`",
         fmt::join(kernel.size, "x"));
  }
  const PixelType real = filter_real(image.type());
  const Image weights =
      options.normalize ? normalized_kernel(options.kernel, real) : cast(options.kernel, {real});

  const double taps =
      static_cast<double>(geometry.voxel_count()) * static_cast<double>(kernel.taps());
  const bool is_free = options.method == ConvolveMethod::automatic;
  if (options.method == ConvolveMethod::fft || (is_free && taps >= least_taps_for_fft)) {
    const BlockGrid grid = BlockGrid::best_for(geometry.size, kernel);
    if (!is_free || grid.cost() < taps)
      return convolve_by_fft(image, weights, options.border, grid);
  }
  return convolve_directly(image, weights, options.border);
}

namespace {

struct ConvolveStep {
  ImageSource kernel;
  bool normalize = false;
  Border border = Border::nearest;
  ConvolveMethod method = ConvolveMethod::automatic;
};

Image convolve_step(const Image& image, const ConvolveStep& step) {
  if (!step.kernel) fail("convolve: give kernel=FILE");
  return convolve(image, {step.kernel(), step.normalize, step.border, step.method});
}

const TableEntry convolve_entry{
    {"convolve", "Convolve with a kernel image",
     "A true convolution, as ITK's ConvolutionImageFilter and SciPy's `convolve`. The kernel's "
     "centre is voxel size / 2, its spacing is ignored, and it may be larger than the image. "
     "`auto` takes the FFT from about 10x10x10 or 25x25, unless the image is tiny. The FFT works "
     "on pairs of blocks, which are at most 256 voxels or six kernels long. Its error is within "
     "about 1e-6 (2e-15 in float64) of a pair's largest magnitude times the sum of the weights' "
     "magnitudes, so a zero does not stay exactly 0. A NaN or an infinity spoils its whole pair "
     "of blocks; with `direct` it reaches only as far as the kernel. On a GPU the FFT needs "
     "cuFFT or VkFFT; without, the error asks for method=direct."},
    convolve_step,
    {{"kernel", &ConvolveStep::kernel, "", "a scalar image of the weights"},
     {"normalize", &ConvolveStep::normalize, "", "divide the kernel by its sum, which cannot be 0"},
     border_key<ConvolveStep>(),
     {"method", &ConvolveStep::method, "", "`auto` takes the FFT where that is quicker"}}};

}  // namespace
}  // namespace voxlane
