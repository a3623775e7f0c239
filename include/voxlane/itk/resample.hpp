#pragma once

// ITK's transforms, and its resampling computed by voxlane.

#include <itkBSplineInterpolateImageFunction.h>
#include <itkNearestNeighborInterpolateImageFunction.h>
#include <itkResampleImageFilter.h>

#include "voxlane/itk/adapter.hpp"
#include "voxlane/resample.hpp"

namespace voxlane {

/// A linear transform, a cubic BSplineTransform, a DisplacementFieldTransform, or a composite of
/// them. Throws Error for any other. A displacement field is shared, as by share_itk.
VOXLANE_API Transform transform_from_itk(const itk::Transform<double, 2, 2>& transform);
VOXLANE_API Transform transform_from_itk(const itk::Transform<double, 3, 3>& transform);

namespace detail {

/// The requested region of the output.
VOXLANE_API Image resampled(const ItkJob& job, ResampleOptions options);

}  // namespace detail

template <class In, class Out = In>
class ResampleImageFilter
    : public detail::ItkAdapter<ResampleImageFilter<In, Out>, itk::ResampleImageFilter<In, Out>> {
  Image compute(const detail::ItkJob& job) override {
    const auto interpolation = this->interpolation();
    if (!interpolation) throw Error("it has another interpolator");
    detail::need(!this->GetExtrapolator(), "it has an extrapolator");
    const bool starts_at_0 = job.from.largest.start == Index{} && job.to.largest.start == Index{};
    detail::need(starts_at_0 || !has_ties(*interpolation == Interpolation::nearest),
                 "it samples halfway between voxels, and a first index is not 0");
    // As the stock filter leaves it.
    this->GetModifiableInterpolator()->SetInputImage(nullptr);
    return detail::resampled(job, {.transform = transform_from_itk(*this->GetTransform()),
                                   .interpolation = *interpolation,
                                   .value = static_cast<double>(this->GetDefaultPixelValue())});
  }

  // ITK's plainest cases take a few nanoseconds for each output voxel, and read no other input.
  detail::ItkStage::Traits traits() const override {
    const auto made = this->GetOutput()->GetRequestedRegion().GetNumberOfPixels();
    const auto read = this->GetInput()->GetRequestedRegion().GetNumberOfPixels();
    return {.gains_alone =
                interpolation() == Interpolation::cubic || (made >= 1 << 18 && 4 * made >= read)};
  }

  // The stock filter would have the interpolator compute its coefficients here.
  void GenerateInputRequestedRegion() override {
    if (interpolation() != Interpolation::cubic) {
      return itk::ResampleImageFilter<In, Out>::GenerateInputRequestedRegion();
    }
    const_cast<In*>(this->GetInput())->SetRequestedRegionToLargestPossibleRegion();
  }

  /// Whether samples along the output's axes lie on the input's edge, or on any voxel's. Rounding
  /// then decides whole planes, and voxlane rounds as ITK only if both count from index 0.
  bool has_ties(bool between_any_voxels) const {
    const In& input = *this->GetInput();
    const auto within = input.GetLargestPossibleRegion();
    const auto grid = this->GetOutput()->GetLargestPossibleRegion();
    for (unsigned line = 0; line < Out::ImageDimension; ++line) {
      for (auto index = grid.GetIndex(); grid.IsInside(index); ++index[line]) {
        const auto position = input.template TransformPhysicalPointToContinuousIndex<double>(
            this->GetTransform()->TransformPoint(
                this->GetOutput()->template TransformIndexToPhysicalPoint<double>(index)));
        for (unsigned axis = 0; axis < In::ImageDimension; ++axis) {
          const double place = position[axis] + 0.5 - within.GetIndex(axis);
          const double face = std::round(place);
          const bool counts = between_any_voxels || face == 0 || face == within.GetSize(axis);
          if (counts && std::abs(place - face) < 1e-9) return true;
        }
      }
    }
    return false;
  }

  std::optional<Interpolation> interpolation() const {
    if (as<itk::NearestNeighborInterpolateImageFunction<In>>()) return Interpolation::nearest;
    if (as<itk::LinearInterpolateImageFunction<In>>()) return Interpolation::linear;
    if (is_cubic<double>() || is_cubic<float>()) return Interpolation::cubic;
    return {};
  }

  template <class Coefficient>
  bool is_cubic() const {
    const auto* spline = as<itk::BSplineInterpolateImageFunction<In, double, Coefficient>>();
    return spline && spline->GetSplineOrder() == 3;
  }

  template <class Interpolator>
  const Interpolator* as() const {
    return detail::exactly<Interpolator>(this->GetInterpolator());
  }
};

}  // namespace voxlane
