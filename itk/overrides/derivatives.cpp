#include "voxlane/itk/derivatives.hpp"

#include "../factory.hpp"

namespace voxlane::detail {
namespace {

template <unsigned Dimension>
void add_hessians(Factory& factory) {
  const auto add = [&]<class Real, class... Pixels>(Real, Pixels...) {
    using Tensors = itk::Image<itk::SymmetricSecondRankTensor<Real, Dimension>, Dimension>;
    (factory.add<HessianRecursiveGaussianImageFilter<itk::Image<Pixels, Dimension>, Tensors>>(),
     ...);
    factory.add<HessianToObjectnessMeasureImageFilter<Tensors, itk::Image<float, Dimension>>>();
    factory.add<HessianToObjectnessMeasureImageFilter<Tensors, itk::Image<double, Dimension>>>();
    using Floats = itk::Image<float, Dimension>;
    (factory.add<MultiScaleHessianBasedMeasureImageFilter<itk::Image<Pixels, Dimension>, Tensors,
                                                          Floats>>(),
     ...);
    if constexpr (std::is_same_v<Real, double>) {
      using Doubles = itk::Image<double, Dimension>;
      factory.add<MultiScaleHessianBasedMeasureImageFilter<Doubles, Tensors, Doubles>>();
    }
  };
  add(double{}, std::uint8_t{}, std::int16_t{}, std::uint16_t{}, float{}, double{});
  add(float{}, float{});
}

}  // namespace

void add_derivatives(Factory& factory) {
  factory.add_for_scans<GradientMagnitudeImageFilter>();
  factory.add_for_scans<GradientMagnitudeRecursiveGaussianImageFilter>();
  add_hessians<2>(factory);
  add_hessians<3>(factory);
}

}  // namespace voxlane::detail
