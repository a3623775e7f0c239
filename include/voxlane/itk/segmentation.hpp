#pragma once

// ITK's threshold, labelling and distance filters, computed by voxlane.

#include <itkBinaryThresholdImageFilter.h>
#include <itkConnectedComponentImageFilter.h>
#include <itkSignedMaurerDistanceMapImageFilter.h>

#include "voxlane/itk/adapter.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {

template <class In, class Out>
class BinaryThresholdImageFilter
    : public detail::ItkAdapter<BinaryThresholdImageFilter<In, Out>,
                                itk::BinaryThresholdImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    const double inside_value = this->GetInsideValue();
    const double outside_value = this->GetOutsideValue();
    const Image inside =
        threshold(job.input, {this->GetLowerThreshold(), this->GetUpperThreshold()});
    // Fewer steps, where float32 is exact.
    if (size_of(job.to.type) <= 2) return inside * (inside_value - outside_value) + outside_value;
    const Image marked = mask(cast(inside, {job.to.type}), {inside == 0, inside_value});
    return mask(marked, {inside, outside_value});
  }

  // Compilers vectorise ITK's loop, except where it writes bytes.
  detail::ItkStage::Traits traits() const override {
    return {.gains_alone = sizeof(typename Out::PixelType) == 1};
  }
};

template <class In, class Out, class Mask = In>
class ConnectedComponentImageFilter
    : public detail::ItkAdapter<ConnectedComponentImageFilter<In, Out, Mask>,
                                itk::ConnectedComponentImageFilter<In, Out, Mask>> {
 public:
  const itk::IdentifierType& GetObjectCount() const override {
    return this->ran_stock_code()
               ? itk::ConnectedComponentImageFilter<In, Out, Mask>::GetObjectCount()
               : count_;
  }

 private:
  Image compute(const detail::ItkJob& job) override {
    detail::need(this->GetBackgroundValue() == 0, "its background is not 0");
    Image objects = job.requested_input();
    if (const Mask* allowed = this->GetMaskImage()) {
      detail::need(detail::layout_of(*allowed).buffered == job.to.requested, "its mask is larger");
      objects = mask(objects, {with_geometry(share_itk(*allowed), objects.geometry())});
    }
    return components(objects,
                      {this->GetFullyConnected() ? Connectivity::full : Connectivity::face});
  }

  detail::ItkStage::Traits traits() const override { return {.inspects_result = true}; }

  void inspect(const detail::ItkJob& job, const Image& output) override {
    const auto highest = [&](const Image& labels) {
      return summarize(max_projection(labels, {Axis::y}), job.context).max;
    };
    // The output saturates, so at its type's limit there may be more.
    const double most = std::numeric_limits<typename Out::PixelType>::max();
    const double count = highest(output);
    if (count == most && highest(compute(job)) > most) {
      itkExceptionMacro(<< "There are more objects than the " << most
                        << " that the output's type holds.");
    }
    count_ = static_cast<itk::IdentifierType>(count);
  }

  itk::IdentifierType count_ = 0;
};

template <class In, class Out>
class SignedMaurerDistanceMapImageFilter
    : public detail::ItkAdapter<SignedMaurerDistanceMapImageFilter<In, Out>,
                                itk::SignedMaurerDistanceMapImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    detail::need(job.to.type == PixelType::float32, "its distances are not float");
    const Image objects = job.input != static_cast<double>(this->GetBackgroundValue());
    return signed_distance(job.spaced(objects, this->GetUseImageSpacing()),
                           {this->GetInsideIsPositive(), this->GetSquaredDistance()});
  }

  // The stock filter does so only as it runs, by way of the filters inside it.
  void EnlargeOutputRequestedRegion(itk::DataObject* output) override {
    output->SetRequestedRegionToLargestPossibleRegion();
  }
};

}  // namespace voxlane
