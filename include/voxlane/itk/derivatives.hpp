#pragma once

// ITK's gradient and Hessian filters, computed by voxlane.

#include <itkGradientMagnitudeImageFilter.h>
#include <itkGradientMagnitudeRecursiveGaussianImageFilter.h>
#include <itkHessianRecursiveGaussianImageFilter.h>
#include <itkHessianToObjectnessMeasureImageFilter.h>

#include "voxlane/itk/adapter.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/vessels.hpp"

namespace voxlane {

template <class In, class Out = In>
class GradientMagnitudeImageFilter
    : public detail::ItkAdapter<GradientMagnitudeImageFilter<In, Out>,
                                itk::GradientMagnitudeImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    return gradient_magnitude(job.spaced(job.precise_input(), this->GetUseImageSpacing()));
  }
};

template <class In, class Out = In>
class GradientMagnitudeRecursiveGaussianImageFilter
    : public detail::ItkAdapter<GradientMagnitudeRecursiveGaussianImageFilter<In, Out>,
                                itk::GradientMagnitudeRecursiveGaussianImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    const double sigma = this->GetSigma();
    job.need_recursive(sigma);
    const auto square = [&](int axis) {
      std::array<int, 3> order{};
      order[axis] = 1;
      const Image slope = recursive_gaussian(job.input, {sigma, order});
      return slope * slope;
    };
    Image sum = square(0) + square(1);
    if (job.from.dimension == 3) sum = sum + square(2);
    return this->GetNormalizeAcrossScale() ? square_root(sum) * sigma : square_root(sum);
  }

  detail::ItkStage::Traits traits() const override {
    return {.renews_output = std::is_same_v<typename Out::PixelType, float>};
  }

  // The stock filter leaves its input alone, whatever its flag says.
  void AllocateOutputs() override { itk::ImageSource<Out>::AllocateOutputs(); }
};

template <class In,
          class Out = typename itk::HessianRecursiveGaussianImageFilter<In>::OutputImageType>
class HessianRecursiveGaussianImageFilter
    : public detail::ItkAdapter<HessianRecursiveGaussianImageFilter<In, Out>,
                                itk::HessianRecursiveGaussianImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    const double sigma = this->GetSigma();
    job.need_recursive(sigma);
    const Image result = hessian(job.input, {.sigma = sigma, .recursive = true});
    return this->GetNormalizeAcrossScale() ? result * (sigma * sigma) : result;
  }
};

template <class In, class Out>
class HessianToObjectnessMeasureImageFilter
    : public detail::ItkAdapter<HessianToObjectnessMeasureImageFilter<In, Out>,
                                itk::HessianToObjectnessMeasureImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    return objectness(
        job.precise_input(),
        {static_cast<Structure>(this->GetObjectDimension()), !this->GetBrightObject(),
         this->GetAlpha(), this->GetBeta(), this->GetGamma(), this->GetScaleObjectnessMeasure()});
  }
};

}  // namespace voxlane
