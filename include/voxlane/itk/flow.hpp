#pragma once

// ITK's gradient vector flow, computed by voxlane.

#include <itkGradientVectorFlowImageFilter.h>

#include "voxlane/flow.hpp"
#include "voxlane/itk/adapter.hpp"

namespace voxlane {

template <class In, class Out = In>
class GradientVectorFlowImageFilter
    : public detail::ItkAdapter<GradientVectorFlowImageFilter<In, Out>,
                                itk::GradientVectorFlowImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    using Laplacian = typename itk::GradientVectorFlowImageFilter<In, Out>::LaplacianFilterType;
    detail::need(detail::exactly<Laplacian>(this->GetLaplacianFilter()),
                 "it has another Laplacian");
    // The stock filter fills all of its output, whatever is requested.
    detail::need(job.to.requested == job.to.largest && job.from.buffered == job.from.largest,
                 "only a part is requested");
    detail::need(this->GetIterationNum() > 0, "there are no iterations");
    // It also passes over the spacing, and replaces the time step.
    const double mu = this->GetNoiseLevel();
    this->SetTimeStep(1 / (mu * (1 << In::ImageDimension)));
    return gvf(job.spaced(job.precise_input(), false),
               {.mu = mu, .iterations = this->GetIterationNum(), .time_step = this->GetTimeStep()});
  }
};

}  // namespace voxlane
