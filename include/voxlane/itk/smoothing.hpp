#pragma once

// ITK's smoothing filters, computed by voxlane.

#include <itkBilateralImageFilter.h>
#include <itkCurvatureAnisotropicDiffusionImageFilter.h>
#include <itkDiscreteGaussianImageFilter.h>
#include <itkGaussianOperator.h>
#include <itkGradientAnisotropicDiffusionImageFilter.h>
#include <itkMeanImageFilter.h>
#include <itkMedianImageFilter.h>
#include <itkSmoothingRecursiveGaussianImageFilter.h>

#include "voxlane/denoise.hpp"
#include "voxlane/itk/adapter.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace detail {

/// The mean of whole numbers, whose whole part is exact.
VOXLANE_API Image exact_mean(const ItkJob& job, const PerAxis<int>& radius);

template <class Filter, class Stock, class Function, auto Operation>
class DiffusionAdapter : public ItkAdapter<Filter, Stock> {
  Image compute(const ItkJob& job) override {
    need(exactly<Function>(this->GetDifferenceFunction().GetPointer()),
         "it has a function of its own");
    need(!this->HasObserver(itk::IterationEvent()), "its iterations are observed");
    need(!this->GetManualReinitialization() && !this->GetIsInitialized(), "it is to go on later");
    need(this->GetMaximumRMSError() <= this->GetRMSChange(), "it has a maximum RMS error");
    need(!this->m_GradientMagnitudeIsFixed && this->GetConductanceScalingUpdateInterval() == 1,
         "its conductance is not scaled at each step");
    need(std::in_range<int>(this->GetNumberOfIterations()), "it has no last iteration");
    const Image input = job.spaced(job.requested_input(), this->GetUseImageSpacing());
    const Image result = Operation(cast(input, {job.to.type}),
                                   {static_cast<int>(this->GetNumberOfIterations()),
                                    this->GetConductanceParameter(), this->GetTimeStep()});
    this->SetElapsedIterations(this->GetNumberOfIterations());
    return result;
  }
};

}  // namespace detail

template <class In, class Out = In>
class DiscreteGaussianImageFilter
    : public detail::ItkAdapter<DiscreteGaussianImageFilter<In, Out>,
                                itk::DiscreteGaussianImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    detail::need(repeats_the_edge(this->GetInputBoundaryCondition()) &&
                     repeats_the_edge(this->GetRealBoundaryCondition()),
                 "it has another boundary condition");
    detail::need(this->GetFilterDimensionality() > 0, "it only copies");
    ConvolveSeparableOptions options{taps(0), taps(1), taps(2)};
    if (std::is_integral_v<typename Out::PixelType>) options.truncate_to = job.to.type;
    return convolve_separable(job.precise_input(), options);
  }

  template <class Of>
  static bool repeats_the_edge(const itk::ImageBoundaryCondition<Of>* condition) {
    return detail::exactly<itk::ZeroFluxNeumannBoundaryCondition<Of>>(condition);
  }

  std::vector<double> taps(unsigned axis) const {
    if (axis >= std::min(this->GetFilterDimensionality(), In::ImageDimension)) return {};
    const double spacing = this->GetUseImageSpacing() ? this->GetInput()->GetSpacing()[axis] : 1;
    itk::GaussianOperator<double, 1> kernel;
    kernel.SetVariance(this->GetVariance()[axis] / (spacing * spacing));
    kernel.SetMaximumError(this->GetMaximumError()[axis]);
    kernel.SetMaximumKernelWidth(this->GetMaximumKernelWidth());
    kernel.CreateDirectional();
    return {kernel.Begin(), kernel.End()};
  }
};

template <class In, class Out = In>
class SmoothingRecursiveGaussianImageFilter
    : public detail::ItkAdapter<SmoothingRecursiveGaussianImageFilter<In, Out>,
                                itk::SmoothingRecursiveGaussianImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    const auto sigma = job.per_axis<double>(this->GetSigmaArray());
    job.need_recursive(sigma);
    return recursive_gaussian(job.precise_input(), {sigma});
  }

  detail::ItkStage::Traits traits() const override {
    return {.renews_output =
                std::is_same_v<Out, typename SmoothingRecursiveGaussianImageFilter::RealImageType>};
  }
};

template <class In, class Out = In>
class MedianImageFilter
    : public detail::ItkAdapter<MedianImageFilter<In, Out>, itk::MedianImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    return median(job.input, {job.per_axis<int>(this->GetRadius())});
  }
};

template <class In, class Out = In>
class MeanImageFilter
    : public detail::ItkAdapter<MeanImageFilter<In, Out>, itk::MeanImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    const auto radius = job.per_axis<int>(this->GetRadius());
    if (std::is_integral_v<typename Out::PixelType>) return detail::exact_mean(job, radius);
    return mean(job.precise_input(), {radius});
  }
};

template <class In, class Out = In>
class BilateralImageFilter
    : public detail::ItkAdapter<BilateralImageFilter<In, Out>, itk::BilateralImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    detail::need(this->GetAutomaticKernelSize() && this->GetDomainMu() == 2.5,
                 "it has a radius of its own");
    detail::need(this->GetNumberOfRangeGaussianSamples() == 100, "it has other range samples");
    return bilateral(job.precise_input(),
                     {job.per_axis<double>(this->GetDomainSigma()), this->GetRangeSigma()});
  }
};

template <class In, class Out = In>
class GradientAnisotropicDiffusionImageFilter
    : public detail::DiffusionAdapter<GradientAnisotropicDiffusionImageFilter<In, Out>,
                                      itk::GradientAnisotropicDiffusionImageFilter<In, Out>,
                                      itk::GradientNDAnisotropicDiffusionFunction<Out>,
                                      gradient_anisotropic_diffusion> {};

template <class In, class Out = In>
class CurvatureAnisotropicDiffusionImageFilter
    : public detail::DiffusionAdapter<CurvatureAnisotropicDiffusionImageFilter<In, Out>,
                                      itk::CurvatureAnisotropicDiffusionImageFilter<In, Out>,
                                      itk::CurvatureNDAnisotropicDiffusionFunction<Out>,
                                      curvature_anisotropic_diffusion> {};

}  // namespace voxlane
