#pragma once

// ITK's gradient and Hessian filters, computed by voxlane.

#include <itkGradientMagnitudeImageFilter.h>
#include <itkGradientMagnitudeRecursiveGaussianImageFilter.h>
#include <itkHessian3DToVesselnessMeasureImageFilter.h>
#include <itkHessianRecursiveGaussianImageFilter.h>
#include <itkHessianToObjectnessMeasureImageFilter.h>
#include <itkMultiScaleHessianBasedMeasureImageFilter.h>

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

template <class In, class Tensors, class Out = In>
class MultiScaleHessianBasedMeasureImageFilter
    : public detail::ItkAdapter<MultiScaleHessianBasedMeasureImageFilter<In, Tensors, Out>,
                                itk::MultiScaleHessianBasedMeasureImageFilter<In, Tensors, Out>> {
  using Stock = itk::MultiScaleHessianBasedMeasureImageFilter<In, Tensors, Out>;

  Image compute(const detail::ItkJob& job) override {
    detail::need(!this->GetGenerateHessianOutput(), "the Hessians are asked for");
    VesselnessOptions options = measure();
    options.recursive = true;
    options.with_scale = this->GetGenerateScalesOutput();
    detail::need(!options.with_scale || this->GetNonNegativeHessianBasedMeasure(),
                 "a measure of 0 has a scale");
    job.need_recursive(this->GetSigmaMinimum());
    options.sigmas = sigmas();
    Image best = vesselness(job.input, options);
    if (!options.with_scale) return best;

    best = best.evaluate(job.context);
    auto& scales = *const_cast<typename Stock::ScalesImageType*>(this->GetScalesOutput());
    scales.SetBufferedRegion(scales.GetRequestedRegion());
    scales.Allocate();
    cast(component(best, {1}), {PixelType::float32})
        .copy_to(detail::layout_of(scales).memory(), job.context);
    return component(best, {0});
  }

  VesselnessOptions measure() {
    using Objectness = itk::HessianToObjectnessMeasureImageFilter<Tensors, Out>;
    const auto* filter = this->GetHessianToMeasureFilter();
    const Objectness* frangi =
        detail::exactly<HessianToObjectnessMeasureImageFilter<Tensors, Out>>(filter);
    if (!frangi) frangi = detail::exactly<Objectness>(filter);
    if (frangi) {
      detail::need(frangi->GetObjectDimension() < In::ImageDimension,
                   "the object has too many dimensions");
      return {.structure = static_cast<Structure>(frangi->GetObjectDimension()),
              .dark = !frangi->GetBrightObject(),
              .alpha = frangi->GetAlpha(),
              .beta = frangi->GetBeta(),
              .gamma = frangi->GetGamma(),
              .scaled = frangi->GetScaleObjectnessMeasure()};
    }
    using Sato = itk::Hessian3DToVesselnessMeasureImageFilter<typename Out::PixelType>;
    if constexpr (std::is_base_of_v<itk::ImageToImageFilter<Tensors, Out>, Sato>) {
      if (const auto* sato = detail::exactly<Sato>(filter)) {
        return {.method = VesselnessMethod::sato,
                .alpha = sato->GetAlpha1(),
                .beta = sato->GetAlpha2()};
      }
    }
    throw Error("its measure is neither Frangi's nor Sato's");
  }

  std::vector<double> sigmas() const {
    const bool is_even =
        this->GetSigmaStepMethod() == Stock::SigmaStepMethodEnum::EquispacedSigmaSteps;
    const double least = this->GetSigmaMinimum();
    const double most = std::max(least, this->GetSigmaMaximum());
    std::vector<double> all(this->GetNumberOfSigmaSteps());
    for (std::size_t i = 0; i < all.size(); ++i) {
      const double share =
          i == 0 ? 0 : static_cast<double>(i) / static_cast<double>(all.size() - 1);
      all[i] = is_even ? std::lerp(least, most, share) : least * std::pow(most / least, share);
    }
    return all;
  }

  // The other two outputs stay empty unless they are asked for.
  void AllocateOutputs() override {
    this->GetOutput()->SetBufferedRegion(this->GetOutput()->GetRequestedRegion());
    this->GetOutput()->Allocate();
  }
};

}  // namespace voxlane
