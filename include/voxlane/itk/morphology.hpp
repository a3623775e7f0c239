#pragma once

// ITK's dilation and erosion, computed by voxlane for a ball or a box.

#include <itkBinaryDilateImageFilter.h>
#include <itkBinaryErodeImageFilter.h>
#include <itkGrayscaleDilateImageFilter.h>
#include <itkGrayscaleErodeImageFilter.h>

#include "voxlane/itk/adapter.hpp"
#include "voxlane/morphology.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {
namespace detail {

/// Recognises a kernel from its weights.
VOXLANE_API MorphologyOptions ball_or_box(const PerAxis<int>& radius,
                                          const std::vector<double>& weights);

template <class Kernel>
MorphologyOptions shape_of(const ItkJob& job, const Kernel& kernel) {
  need(job.from.type == job.to.type, "it changes the pixel type");
  const MorphologyOptions options =
      ball_or_box(job.per_axis<int>(kernel.GetRadius()), {kernel.Begin(), kernel.End()});
  if constexpr (requires { kernel.GetDecomposable(); }) {
    // ITK goes along a polygon's lines, whatever its weights say.
    need(options.shape == Shape::box || !kernel.GetDecomposable(), "its kernel is a polygon");
  }
  return options;
}

/// `dilate` or `erode` of a mask, beyond whose edge lies `beyond`.
VOXLANE_API Image with_surround(decltype(dilate)* operation, const Image& mask,
                                const MorphologyOptions& shape, bool beyond);

}  // namespace detail

template <class In, class Out, class Kernel>
class BinaryDilateImageFilter
    : public detail::ItkAdapter<BinaryDilateImageFilter<In, Out, Kernel>,
                                itk::BinaryDilateImageFilter<In, Out, Kernel>> {
  Image compute(const detail::ItkJob& job) override {
    const double foreground = this->GetForegroundValue();
    const Image grown = detail::with_surround(dilate, job.input == foreground,
                                              detail::shape_of(job, this->GetKernel()),
                                              this->GetBoundaryToForeground());
    return mask(job.input, {grown == 0, foreground});
  }
};

template <class In, class Out, class Kernel>
class BinaryErodeImageFilter
    : public detail::ItkAdapter<BinaryErodeImageFilter<In, Out, Kernel>,
                                itk::BinaryErodeImageFilter<In, Out, Kernel>> {
  Image compute(const detail::ItkJob& job) override {
    const double foreground = this->GetForegroundValue();
    const double background = this->GetBackgroundValue();
    const Image kept = detail::with_surround(erode, job.input == foreground,
                                             detail::shape_of(job, this->GetKernel()),
                                             this->GetBoundaryToForeground());
    return mask(job.input, {kept == (job.input == foreground), background});
  }
};

template <class In, class Out, class Kernel>
class GrayscaleDilateImageFilter
    : public detail::ItkAdapter<GrayscaleDilateImageFilter<In, Out, Kernel>,
                                itk::GrayscaleDilateImageFilter<In, Out, Kernel>> {
  Image compute(const detail::ItkJob& job) override {
    detail::need(this->GetBoundary() == std::numeric_limits<typename In::PixelType>::lowest(),
                 "it has a boundary value");
    return dilate(job.input, detail::shape_of(job, this->GetKernel()));
  }
};

template <class In, class Out, class Kernel>
class GrayscaleErodeImageFilter
    : public detail::ItkAdapter<GrayscaleErodeImageFilter<In, Out, Kernel>,
                                itk::GrayscaleErodeImageFilter<In, Out, Kernel>> {
  Image compute(const detail::ItkJob& job) override {
    detail::need(this->GetBoundary() == std::numeric_limits<typename In::PixelType>::max(),
                 "it has a boundary value");
    return erode(job.input, detail::shape_of(job, this->GetKernel()));
  }
};

}  // namespace voxlane
