#include "voxlane/itk/smoothing.hpp"

#include "../factory.hpp"

namespace voxlane::detail {
namespace {

template <template <class, class> class Filter>
void add_diffusion(Factory& factory) {
  factory.add<Filter, float, float>();
  factory.add<Filter, double, double>();
  factory.add<Filter, std::uint8_t, float>();
  factory.add<Filter, std::int16_t, float>();
  factory.add<Filter, std::uint16_t, float>();
}

}  // namespace

void add_smoothing(Factory& factory) {
  factory.add_for_scans<DiscreteGaussianImageFilter>();
  factory.add_for_scans<SmoothingRecursiveGaussianImageFilter>();
  factory.add_for_scans<MedianImageFilter>();
  factory.add_for_scans<MeanImageFilter>();
  factory.add_for_scans<BilateralImageFilter>();
  add_diffusion<GradientAnisotropicDiffusionImageFilter>(factory);
  add_diffusion<CurvatureAnisotropicDiffusionImageFilter>(factory);
}

}  // namespace voxlane::detail
