// Each override against the stock filter, setting by setting.

#include <itkBinaryBallStructuringElement.h>
#include <itkConstantBoundaryCondition.h>

#include "harness.hpp"
#include "voxlane/itk/derivatives.hpp"
#include "voxlane/itk/flow.hpp"
#include "voxlane/itk/morphology.hpp"
#include "voxlane/itk/segmentation.hpp"
#include "voxlane/itk/smoothing.hpp"

namespace voxlane::test {
namespace {

class Overrides : public OnDevice {
 protected:
  Scan<float>::Pointer floats = phantom<Scan<float>>(-300, 900);
  Scan<int16_t>::Pointer shorts = phantom<Scan<int16_t>>(-1024, 3000);
  Scan<uint8_t>::Pointer bytes = phantom<Scan<uint8_t>>(0, 255);
  Scan<double>::Pointer doubles = phantom<Scan<double>>();
  Slice<float>::Pointer float_slice = phantom<Slice<float>>();
  Slice<uint8_t>::Pointer byte_slice = phantom<Slice<uint8_t>>(0, 255);
  // Of 0 to 3, with many objects.
  Scan<uint8_t>::Pointer labels = phantom<Scan<uint8_t>>(0, 3);
  Slice<uint8_t>::Pointer label_slice = phantom<Slice<uint8_t>>(0, 3);
};

INSTANTIATE_TEST_SUITE_P(, Overrides, testing::ValuesIn(devices_for_itk(false)), name_of_device);

constexpr auto by_default = [](auto& /*filter*/) {};

TEST_P(Overrides, DiscreteGaussian) {
  using OfFloats = itk::DiscreteGaussianImageFilter<Scan<float>>;
  using OfShorts = itk::DiscreteGaussianImageFilter<Scan<int16_t>>;
  const auto wide = [](auto& filter) { filter.SetVariance(4); };
  expect_as_itk<OfFloats>(floats, rounding, wide);
  expect_as_itk<OfFloats>(floats, exact, by_default);
  expect_as_itk<OfShorts>(shorts, exact, wide);
  expect_as_itk<itk::DiscreteGaussianImageFilter<Slice<uint8_t>>>(byte_slice, exact, wide);
  expect_as_itk<OfShorts>(shorts, exact, [](auto& filter) {
    filter.SetVariance(std::array{9.0, 0.5, 2.0}.data());
    filter.SetMaximumError(std::array{0.2, 0.001, 0.01}.data());
    filter.SetFilterDimensionality(2);
    filter.SetUseImageSpacing(false);
  });
  itk::ConstantBoundaryCondition<Scan<float>> zero;
  expect_fallback<OfFloats>(floats, [&](auto& filter) {
    filter.SetVariance(4);
    filter.SetInputBoundaryCondition(&zero);
  });
}

TEST_P(Overrides, SmoothingRecursiveGaussian) {
  expect_as_itk<itk::SmoothingRecursiveGaussianImageFilter<Scan<float>>>(
      floats, rounding, [](auto& filter) {
        filter.SetSigmaArray(itk::FixedArray<double, 3>(std::array{2.0, 0.7, 5.0}.data()));
        filter.SetNormalizeAcrossScale(true);
      });
  expect_as_itk<itk::SmoothingRecursiveGaussianImageFilter<Slice<uint8_t>, Slice<float>>>(
      byte_slice, rounding, by_default);
  expect_as_itk<itk::SmoothingRecursiveGaussianImageFilter<Slice<uint8_t>>>(
      byte_slice, {.levels = 1}, by_default);
  expect_as_itk<itk::SmoothingRecursiveGaussianImageFilter<Scan<int16_t>>>(shorts, {.levels = 1},
                                                                           by_default);
}

TEST_P(Overrides, SmoothingLeavesAFlatRegionAtItsLevel) {
  const auto halves = phantom<Slice<int16_t>>();
  for (const int level : {255, 100, -1024, 7, 30001}) {
    halves->FillBuffer(static_cast<int16_t>(level));
    std::fill_n(halves->GetBufferPointer(), 131 * 5, -9);
    expect_as_itk<itk::SmoothingRecursiveGaussianImageFilter<Slice<int16_t>>>(halves, {.levels = 1},
                                                                              by_default);
    expect_as_itk<itk::DiscreteGaussianImageFilter<Slice<int16_t>>>(
        halves, exact, [](auto& filter) { filter.SetVariance(3); });
  }
}

TEST_P(Overrides, MedianAndMean) {
  const auto lopsided = [](auto& filter) { filter.SetRadius({{2, 0, 3}}); };
  expect_as_itk<itk::MedianImageFilter<Scan<float>, Scan<float>>>(floats, exact, by_default);
  expect_as_itk<itk::MedianImageFilter<Scan<int16_t>, Scan<float>>>(shorts, exact, lopsided);
  expect_as_itk<itk::MedianImageFilter<Slice<uint8_t>, Slice<uint8_t>>>(byte_slice, exact,
                                                                        by_default);
  expect_as_itk<itk::MeanImageFilter<Scan<float>, Scan<float>>>(floats, rounding, lopsided);
  expect_as_itk<itk::MeanImageFilter<Slice<uint8_t>, Slice<uint8_t>>>(byte_slice, exact,
                                                                      by_default);
  for (const int radius : {2, 4}) {
    expect_as_itk<itk::MeanImageFilter<Scan<int16_t>, Scan<int16_t>>>(
        shorts, exact, [=](auto& filter) { filter.SetRadius(radius); });
  }
}

TEST_P(Overrides, Bilateral) {
  using OfBytes = itk::BilateralImageFilter<Slice<uint8_t>, Slice<uint8_t>>;
  expect_as_itk<itk::BilateralImageFilter<Scan<int16_t>, Scan<float>>>(shorts, rounding,
                                                                       [](auto& filter) {
                                                                         filter.SetDomainSigma(0.9);
                                                                         filter.SetRangeSigma(300);
                                                                       });
  // Where all neighbours are alike, rounding decides whether ITK loses a level.
  expect_as_itk<OfBytes>(byte_slice, {.levels = 10},
                         [](auto& filter) { filter.SetDomainSigma(1.5); });
  expect_fallback<OfBytes>(byte_slice, [](auto& filter) { filter.AutomaticKernelSizeOff(); });
}

TEST_P(Overrides, AnisotropicDiffusion) {
  using Gradient = itk::GradientAnisotropicDiffusionImageFilter<Scan<int16_t>, Scan<float>>;
  using Curvature = itk::CurvatureAnisotropicDiffusionImageFilter<Slice<float>, Slice<float>>;
  const auto few_steps = [](auto& filter) {
    filter.SetNumberOfIterations(3);
    filter.SetTimeStep(0.04);
    filter.SetConductanceParameter(2);
  };
  expect_as_itk<Gradient>(shorts, rounding, few_steps);
  expect_as_itk<Curvature>(float_slice, rounding, few_steps);
  expect_as_itk<Curvature>(float_slice, rounding,
                           [](auto& filter) { filter.UseImageSpacingOff(); });
  expect_fallback<Curvature>(float_slice, [&](auto& filter) {
    few_steps(filter);
    filter.SetFixedAverageGradientMagnitude(5);
  });

  const auto filter = Gradient::New();
  filter->SetInput(shorts);
  few_steps(*filter);
  filter->Update();
  EXPECT_EQ(filter->GetElapsedIterations(), 3);
  int steps = 0;
  filter->AddObserver(itk::IterationEvent(), [&](const itk::EventObject&) { ++steps; });
  filter->Modified();
  filter->Update();
  EXPECT_EQ(steps, 3);
}

TEST_P(Overrides, GradientMagnitude) {
  expect_as_itk<itk::GradientMagnitudeImageFilter<Scan<float>, Scan<float>>>(floats, rounding,
                                                                             by_default);
  expect_as_itk<itk::GradientMagnitudeImageFilter<Scan<double>, Scan<double>>>(doubles, {1e-14},
                                                                               by_default);
  expect_as_itk<itk::GradientMagnitudeImageFilter<Slice<uint8_t>, Slice<uint8_t>>>(
      byte_slice, exact, [](auto& filter) { filter.UseImageSpacingOff(); });
  expect_as_itk<itk::GradientMagnitudeRecursiveGaussianImageFilter<Slice<float>>>(
      float_slice, rounding, by_default);
  expect_as_itk<itk::GradientMagnitudeRecursiveGaussianImageFilter<Scan<int16_t>, Scan<float>>>(
      shorts, rounding, [](auto& filter) {
        filter.SetSigma(2.5);
        filter.SetNormalizeAcrossScale(true);
      });
}

TEST_P(Overrides, GradientMagnitudeBesideTheFarValueOfFastMarching) {
  std::fill_n(float_slice->GetBufferPointer(), 131 * 20 + 15,
              std::numeric_limits<float>::max() / 2);
  expect_as_itk<itk::GradientMagnitudeImageFilter<Slice<float>, Slice<float>>>(
      float_slice, rounding, by_default);
}

TEST_P(Overrides, HessianAndObjectness) {
  using Hessian = itk::HessianRecursiveGaussianImageFilter<Scan<double>>;
  using SliceHessian = itk::HessianRecursiveGaussianImageFilter<Slice<float>>;
  expect_as_itk<Hessian>(doubles, rounding, by_default);
  expect_as_itk<SliceHessian>(float_slice, rounding, [](auto& filter) {
    filter.SetSigma(2);
    filter.SetNormalizeAcrossScale(true);
  });

  const auto tensors = Hessian::New();
  tensors->SetInput(doubles);
  tensors->Update();
  using Objectness =
      itk::HessianToObjectnessMeasureImageFilter<Hessian::OutputImageType, Scan<float>>;
  for (const unsigned extents : {0, 1, 2}) {
    expect_as_itk<Objectness>(tensors->GetOutput(), rounding, [=](auto& filter) {
      filter.SetObjectDimension(extents);
      filter.SetBrightObject(extents != 2);
      filter.SetScaleObjectnessMeasure(extents != 0);
      filter.SetAlpha(0.4);
      filter.SetBeta(0.7);
    });
  }
  expect_fallback<Objectness>(tensors->GetOutput(), [](auto& filter) { filter.SetGamma(0); });
}

TEST_P(Overrides, MultiScaleHessianBasedMeasure) {
  using Tensors = Scan<itk::SymmetricSecondRankTensor<double, 3>>;
  using Scales = itk::MultiScaleHessianBasedMeasureImageFilter<Scan<float>, Tensors>;
  const auto with_sato = [](Scales& filter) {
    const auto sato = itk::Hessian3DToVesselnessMeasureImageFilter<float>::New();
    sato->SetAlpha2(1.5);
    filter.SetHessianToMeasureFilter(sato);
    filter.SetSigmaMinimum(1);
    filter.SetSigmaMaximum(4);
    filter.SetNumberOfSigmaSteps(3);
  };
  expect_as_itk<Scales>(floats, rounding, with_sato);
  expect_fallback<Scales>(floats, [&](Scales& filter) {
    filter.SetHessianToMeasureFilter(itk::Hessian3DToVesselnessMeasureImageFilter<float>::New());
    filter.SetSigmaMinimum(0.01);
    filter.SetNumberOfSigmaSteps(1);
  });

  using SliceTensors = Slice<itk::SymmetricSecondRankTensor<double, 2>>;
  expect_as_itk<itk::MultiScaleHessianBasedMeasureImageFilter<Slice<float>, SliceTensors>>(
      float_slice, rounding, [](auto& filter) {
        const auto frangi =
            itk::HessianToObjectnessMeasureImageFilter<SliceTensors, Slice<float>>::New();
        frangi->SetBrightObject(false);
        filter.SetHessianToMeasureFilter(frangi);
        filter.SetSigmaMinimum(0.8);
        filter.SetSigmaStepMethodToEquispaced();
        filter.SetNumberOfSigmaSteps(4);
      });

  // The next filter reads the scales, and must not be handed the measure.
  const auto best_scales = [&] {
    const auto filter = Scales::New();
    with_sato(*filter);
    filter->SetInput(floats);
    filter->GenerateScalesOutputOn();
    filter->ReleaseDataFlagOn();
    const auto next = PipelineImageFilter<Scan<float>>::New();
    next->SetFunction([](const Image& image) { return image; });
    next->SetInput(filter->GetScalesOutput());
    next->Update();
    EXPECT_EQ(filter->GetHessianOutput()->GetBufferPointer(), nullptr);
    return std::pair(contents_of(next->GetOutput()), contents_of(filter->GetOutput()));
  };
  unregister_itk_filters();
  const auto [expected, measure] = best_scales();
  register_itk_filters();
  const Contents actual = best_scales().first;
  EXPECT_EQ(actual.layout, expected.layout);
  int differences = 0;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    differences += measure.values[i] > 1e-3 && actual.values.at(i) != expected.values[i];
  }
  EXPECT_LE(differences, 2) << "two scales may tie";
}

/// ITK's filter fails on a part of an image, so this is all that the two can be compared on.
template <class Vector, class Scalars>
void expect_flow_as_itk(const Scalars* scan, double noise_level) {
  using Vectors = itk::Image<Vector, Vector::Dimension>;
  const auto slopes =
      to_itk<Vectors>(gradient(share_itk(*scan), {false}) / 200, Context({.device = "cpu"}));
  const auto flow = [&] {
    const auto filter = itk::GradientVectorFlowImageFilter<Vectors, Vectors>::New();
    filter->SetInput(slopes);
    filter->SetNoiseLevel(noise_level);
    filter->SetIterationNum(11);
    filter->Update();
    filter->Update();
    return std::pair(contents_of(filter->GetOutput()), filter->GetTimeStep());
  };
  unregister_itk_filters();
  const auto [expected, expected_step] = flow();
  register_itk_filters();
  const Since since;
  const auto [actual, step] = flow();
  EXPECT_EQ((*since).runs, 1);
  EXPECT_EQ(step, expected_step);
  expect_near(actual, expected, rounding);
}

TEST_P(Overrides, GradientVectorFlow) {
  expect_flow_as_itk<itk::Vector<float, 2>>(float_slice.GetPointer(), 0.2);
  expect_flow_as_itk<itk::CovariantVector<double, 3>>(doubles.GetPointer(), 200);
}

TEST_P(Overrides, BinaryThreshold) {
  expect_as_itk<itk::BinaryThresholdImageFilter<Scan<float>, Scan<uint8_t>>>(
      floats, exact, [](auto& filter) { filter.SetLowerThreshold(100.5); });
  expect_as_itk<itk::BinaryThresholdImageFilter<Scan<int16_t>, Scan<float>>>(
      shorts, exact, [](auto& filter) {
        filter.SetLowerThreshold(-1024);
        filter.SetUpperThreshold(500);
        filter.SetOutsideValue(-0.1F);
      });
  const auto backwards = itk::BinaryThresholdImageFilter<Scan<float>, Scan<uint8_t>>::New();
  backwards->SetInput(floats);
  backwards->SetLowerThreshold(2);
  backwards->SetUpperThreshold(1);
  EXPECT_THROW(backwards->Update(), itk::ExceptionObject);
}

using Ball = itk::BinaryBallStructuringElement<uint8_t, 3>;
using FlatKernel = itk::FlatStructuringElement<2>;

Ball ball_of(const itk::Size<3>& radius) {
  Ball ball;
  ball.SetRadius(radius);
  ball.CreateStructuringElement();
  return ball;
}

template <template <class, class, class> class Filter>
void expect_binary_morphology(const Scan<uint8_t>* scan, const Slice<uint8_t>* slice) {
  using WithFlat = Filter<Slice<uint8_t>, Slice<uint8_t>, FlatKernel>;
  const bool is_dilation = requires(WithFlat& filter) { filter.GetDilateValue(); };
  const auto two_specks = phantom<Scan<uint8_t>>(2, 2);
  two_specks->GetPixel({{5, 20, 9}}) = two_specks->GetPixel({{50, 44, 21}}) = 1;
  for (const bool beyond : {false, true}) {
    expect_as_itk<Filter<Scan<uint8_t>, Scan<uint8_t>, Ball>>(scan, exact, [=](auto& filter) {
      filter.SetKernel(ball_of({3, 2, 1}));
      filter.SetForegroundValue(3);
      filter.SetBackgroundValue(beyond ? 1 : 9);
      filter.SetBoundaryToForeground(beyond);
    });
    expect_as_itk<Filter<Scan<uint8_t>, Scan<uint8_t>, Ball>>(two_specks, exact, [=](auto& filter) {
      filter.SetKernel(ball_of({13, 13, 13}));
      filter.SetForegroundValue(is_dilation ? 1 : 2);
      filter.SetBackgroundValue(9);
      filter.SetBoundaryToForeground(beyond);
    });
    expect_as_itk<WithFlat>(slice, exact, [=](auto& filter) {
      filter.SetRadius({{1, 5}});
      filter.SetForegroundValue(0);
      filter.SetBackgroundValue(7);
      filter.SetBoundaryToForeground(beyond);
    });
  }
  expect_fallback<WithFlat>(slice, [](auto& filter) {
    filter.SetKernel(FlatKernel::Cross({{2, 2}}));
    filter.SetForegroundValue(3);
  });
}

TEST_P(Overrides, BinaryMorphology) {
  expect_binary_morphology<itk::BinaryDilateImageFilter>(labels, label_slice);
  expect_binary_morphology<itk::BinaryErodeImageFilter>(labels, label_slice);
}

template <template <class, class, class> class Filter>
void expect_grey_morphology(const Scan<uint8_t>* scan, const Slice<float>* slice) {
  using WithFlat = Filter<Slice<float>, Slice<float>, FlatKernel>;
  expect_as_itk<Filter<Scan<uint8_t>, Scan<uint8_t>, Ball>>(
      scan, exact, [](auto& filter) { filter.SetKernel(ball_of({3, 2, 1})); });
  expect_as_itk<WithFlat>(slice, exact, [](auto& filter) { filter.SetRadius({{2, 5}}); });
  expect_as_itk<WithFlat>(slice, exact,
                          [](auto& filter) { filter.SetKernel(FlatKernel::Ball({{4, 4}})); });
  expect_fallback<WithFlat>(slice, [](auto& filter) { filter.SetBoundary(100); });
  expect_fallback<WithFlat>(
      slice, [](auto& filter) { filter.SetKernel(FlatKernel::Polygon({{3, 3}}, 4)); });
}

TEST_P(Overrides, GreyMorphology) {
  expect_grey_morphology<itk::GrayscaleDilateImageFilter>(bytes, float_slice);
  expect_grey_morphology<itk::GrayscaleErodeImageFilter>(bytes, float_slice);
}

TEST_P(Overrides, ConnectedComponent) {
  using Components = itk::ConnectedComponentImageFilter<Scan<uint8_t>, Scan<uint32_t>>;
  using IntoBytes = itk::ConnectedComponentImageFilter<Scan<uint8_t>, Scan<uint8_t>>;
  const auto allowed = phantom<Scan<uint8_t>>(0, 2, 17);
  expect_as_itk<Components>(labels, exact, by_default);
  expect_as_itk<Components>(labels, exact, [&](auto& filter) {
    filter.FullyConnectedOn();
    filter.SetMaskImage(allowed);
  });
  expect_fallback<Components>(labels, [](auto& filter) { filter.SetBackgroundValue(2); });

  const auto count = [&](uint32_t background) {
    const auto filter = Components::New();
    filter->SetInput(labels);
    filter->SetBackgroundValue(background);
    filter->Update();
    return filter->GetObjectCount();
  };
  const std::array ours{count(0), count(2)};
  const auto overflowing = IntoBytes::New();
  unregister_itk_filters();
  EXPECT_GT(count(0), 9);
  EXPECT_THAT(ours, testing::Each(count(0)));

  for (std::size_t i = 0; i < bytes->GetPixelContainer()->Size(); ++i)
    bytes->GetBufferPointer()[i] = i % 2;
  overflowing->SetInput(bytes);
  EXPECT_THROW(overflowing->Update(), itk::ExceptionObject);
  std::fill_n(bytes->GetBufferPointer(), bytes->GetPixelContainer()->Size(), 0);
  for (std::size_t i = 0; i < 255; ++i) bytes->GetBufferPointer()[2 * i] = 1;
  overflowing->Update();
  EXPECT_EQ(overflowing->GetObjectCount(), 255);
}

TEST_P(Overrides, SignedMaurerDistanceMap) {
  expect_as_itk<itk::SignedMaurerDistanceMapImageFilter<Scan<uint8_t>, Scan<float>>>(
      labels, rounding, by_default);
  expect_as_itk<itk::SignedMaurerDistanceMapImageFilter<Slice<uint8_t>, Slice<float>>>(
      label_slice, exact, [](auto& filter) {
        filter.SetBackgroundValue(3);
        filter.InsideIsPositiveOn();
        filter.SquaredDistanceOn();
        filter.UseImageSpacingOff();
      });
}

}  // namespace
}  // namespace voxlane::test
