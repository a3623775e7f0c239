#include "voxlane/itk/resample.hpp"

#include <itkAffineTransform.h>
#include <itkAzimuthElevationToCartesianTransform.h>
#include <itkBSplineTransform.h>
#include <itkCompositeTransform.h>
#include <itkDisplacementFieldTransform.h>
#include <itkEuler3DTransform.h>
#include <itkNearestNeighborExtrapolateImageFunction.h>
#include <itkScaleTransform.h>
#include <itkTranslationTransform.h>

#include "harness.hpp"

namespace voxlane::test {
namespace {

using OfFloats = itk::ResampleImageFilter<Scan<float>, Scan<float>>;
using OfBytes = itk::ResampleImageFilter<Slice<uint8_t>, Slice<uint8_t>>;

class Resample : public OnDevice {
 protected:
  Resample() {
    turn->SetCenter(itk::Point<double, 3>(std::array{-20.0, 60.0, 20.0}.data()));
    turn->SetRotation(0.05, -0.1, 0.2);
    slant->Shear(0, 1, 0.0731);
    slant->Translate(itk::Vector<double, 2>(0.377));
  }

  /// Onto a grid of its own, within the image's.
  template <class Filter>
  static void set_grid(Filter& filter, const typename Filter::InputImageType* image) {
    filter.SetOutputParametersFromImage(image);
    filter.SetOutputSpacing(image->GetSpacing() * 0.9371);
    filter.SetOutputStartIndex(image->GetLargestPossibleRegion().GetIndex() +
                               itk::Size<Filter::InputImageDimension>::Filled(1));
    filter.SetDefaultPixelValue(7);
  }

  std::function<void(OfFloats&)> through(const itk::Transform<double, 3, 3>* transform) const {
    return [this, transform](OfFloats& filter) {
      set_grid(filter, floats);
      filter.SetTransform(transform);
    };
  }

  Scan<float>::Pointer floats = phantom<Scan<float>>(-300, 900);
  Slice<uint8_t>::Pointer bytes = phantom<Slice<uint8_t>>(0, 255);
  itk::Euler3DTransform<double>::Pointer turn = itk::Euler3DTransform<double>::New();
  itk::AffineTransform<double, 2>::Pointer slant = itk::AffineTransform<double, 2>::New();
};

INSTANTIATE_TEST_SUITE_P(, Resample, testing::ValuesIn(devices_for_itk(false)), name_of_device);

TEST_P(Resample, WithEachInterpolator) {
  const auto slanted = [&](const auto& make_interpolator) {
    return [=, this](OfBytes& filter) {
      set_grid(filter, bytes);
      filter.SetTransform(slant);
      filter.SetInterpolator(make_interpolator());
    };
  };
  using Spline = itk::BSplineInterpolateImageFunction<Slice<uint8_t>>;
  expect_as_itk<OfBytes>(
      bytes, exact, slanted(itk::NearestNeighborInterpolateImageFunction<Slice<uint8_t>>::New));
  expect_as_itk<OfBytes>(bytes, {.levels = 0.1},
                         slanted(itk::LinearInterpolateImageFunction<Slice<uint8_t>>::New));
  // In a flat part the spline rings, ever less, about a whole number.
  expect_as_itk<OfBytes>(bytes, {.levels = 10}, slanted(Spline::New));
  expect_as_itk<OfFloats>(floats, rounding, [&](OfFloats& filter) {
    through(turn)(filter);
    filter.SetInterpolator(itk::BSplineInterpolateImageFunction<Scan<float>, double, float>::New());
  });
  expect_fallback<OfBytes>(bytes, slanted([] {
                             const auto spline = Spline::New();
                             spline->SetSplineOrder(2);
                             return spline;
                           }));
  expect_fallback<OfFloats>(floats, [&](OfFloats& filter) {
    through(turn)(filter);
    filter.SetExtrapolator(
        itk::NearestNeighborExtrapolateImageFunction<Scan<float>, double>::New());
  });
}

TEST_P(Resample, ThroughEachKindOfTransform) {
  const auto shift = itk::TranslationTransform<double, 3>::New();
  shift->SetOffset(itk::Vector<double, 3>(1.37));
  const auto scale = itk::ScaleTransform<double, 3>::New();
  scale->SetScale(itk::FixedArray<double, 3>(1.0137));

  const auto spline = itk::BSplineTransform<double, 3, 3>::New();
  spline->SetTransformDomainOrigin(itk::Point<double, 3>(-100.0));
  spline->SetTransformDomainPhysicalDimensions(itk::Vector<double, 3>(250.0));
  spline->SetTransformDomainMeshSize({{5, 6, 7}});
  itk::OptimizerParameters<double> coefficients(spline->GetNumberOfParameters());
  for (unsigned i = 0; i < coefficients.size(); ++i) coefficients[i] = 4 * std::sin(i * i);
  spline->SetParametersByValue(coefficients);

  const auto warp = itk::DisplacementFieldTransform<double, 3>::New();
  const auto field = phantom<Scan<itk::Vector<double, 3>>>(-1.37, 2.11, 5);
  warp->SetDisplacementField(field);

  const auto chain = itk::CompositeTransform<double, 3>::New();
  chain->AddTransform(turn);
  chain->AddTransform(spline);
  chain->AddTransform(shift);
  for (const auto* transform : std::array<const itk::Transform<double, 3, 3>*, 6>{
           turn, shift, scale, spline, warp, chain}) {
    SCOPED_TRACE(transform->GetNameOfClass());
    expect_as_itk<OfFloats>(floats, rounding, through(transform));
  }
  chain->AddTransform(warp);
  expect_as_itk<OfFloats>(floats, rounding, through(chain));
  EXPECT_THROW(transform_from_itk(*itk::AzimuthElevationToCartesianTransform<double, 3>::New()),
               Error);
}

TEST_P(Resample, SettlesTiesAsITKWhereverIndicesStart) {
  bytes->SetDirection(Slice<uint8_t>::New()->GetDirection());
  bytes->SetSpacing(0.7);
  bytes->SetOrigin(std::array{-123.3, 45.1}.data());
  const auto twice_as_fine = [&](bool picks) {
    return [=, this](OfBytes& filter) {
      filter.SetOutputParametersFromImage(bytes);
      filter.SetOutputSpacing(bytes->GetSpacing() / 2.0);
      filter.SetSize({{300, 150}});
      filter.SetDefaultPixelValue(7);
      if (picks)
        filter.SetInterpolator(itk::NearestNeighborInterpolateImageFunction<Slice<uint8_t>>::New());
    };
  };
  expect_fallback<OfBytes>(bytes, twice_as_fine(true));
  expect_fallback<OfBytes>(bytes, twice_as_fine(false));
  bytes->SetRegions(bytes->GetBufferedRegion().GetSize());
  expect_as_itk<OfBytes>(bytes, exact, twice_as_fine(true));
}

TEST_P(Resample, OntoAReferenceImageOrOneSliceOfAVolume) {
  expect_as_itk<OfFloats>(floats, rounding, [&](OfFloats& filter) {
    filter.SetReferenceImage(phantom<Scan<float>>());
    filter.UseReferenceImageOn();
    filter.SetTransform(turn);
  });
  const auto slice = [&] {
    const auto filter = OfFloats::New();
    through(turn)(*filter);
    filter->SetInput(floats);
    filter->SetSize({{60, 30, 1}});
    filter->SetOutputStartIndex({{0, 12, 9}});
    filter->Update();
    return contents_of(filter->GetOutput());
  };
  const Contents ours = slice();
  unregister_itk_filters();
  expect_near(ours, slice(), rounding);
}

}  // namespace
}  // namespace voxlane::test
