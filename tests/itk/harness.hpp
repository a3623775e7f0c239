#pragma once

// Runs an ITK filter twice, as ITK's and through voxlane's factory, and compares the two.

#include <gmock/gmock.h>
#include <itkCastImageFilter.h>
#include <itkImageRegionIteratorWithIndex.h>

#include <random>
#include <source_location>

#include "voxlane/itk.hpp"
#include "voxlane/itk/pipeline_filter.hpp"

namespace voxlane::test {

using std::int16_t, std::uint16_t, std::uint32_t, std::uint8_t;

template <class Pixel>
using Slice = itk::Image<Pixel, 2>;
template <class Pixel>
using Scan = itk::Image<Pixel, 3>;

/// Its tests run on each of `devices`, which then gets even their small images.
class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { configure_itk({.device = GetParam()}); }
  void TearDown() override {
    unregister_itk_filters();
    configure_itk({});
  }
};

/// OpenCL on a CPU takes seconds to compile each kernel, so few suites ask for it.
std::vector<std::string> devices_for_itk(bool with_opencl_on_a_cpu);
std::string name_of_device(const testing::TestParamInfo<std::string>& device);

/// What voxlane's filters have done since it was made.
class Since {
 public:
  ItkStatistics operator*() const;

 private:
  ItkStatistics start_ = itk_statistics();
};

/// Waves and noise from `low` to `high` with flat parts at both, on an oblique grid whose first
/// index is not 0.
template <class ItkImage>
typename ItkImage::Pointer phantom(double low = 0, double high = 200, unsigned seed = 1) {
  constexpr unsigned axes = ItkImage::ImageDimension;
  typename ItkImage::RegionType region;
  typename ItkImage::DirectionType direction;
  direction.SetIdentity();
  direction(0, 0) = direction(1, 1) = 0.8;
  direction(0, 1) = -(direction(1, 0) = 0.6);
  for (unsigned axis = 0; axis < axes; ++axis) {
    region.SetIndex(axis, std::array{-7, 11, 3}[axis]);
    region.SetSize(axis, (axes == 2 ? std::array{131, 67, 1} : std::array{67, 35, 19})[axis]);
  }
  const auto image = ItkImage::New();
  image->SetRegions(region);
  image->SetSpacing(std::array{0.8, 1.1, 1.7}.data());
  image->SetOrigin(std::array{-12.5, 30.0, 4.25}.data());
  image->SetDirection(direction);
  image->Allocate();
  std::mt19937 random(seed);
  for (itk::ImageRegionIteratorWithIndex<ItkImage> at(image, region); !at.IsAtEnd(); ++at) {
    double level = 0.5 + static_cast<double>(random() % 1000) / 5000;
    for (unsigned axis = 0; axis < axes; ++axis) {
      level +=
          0.4 * std::sin(static_cast<double>(at.GetIndex()[axis] + seed) * (0.11 + 0.1 * axis));
    }
    at.Set(static_cast<typename ItkImage::PixelType>(low +
                                                     (high - low) * std::clamp(level, 0.0, 1.0)));
  }
  return image;
}

/// All that a program can learn of an image, in plain numbers.
struct Contents {
  std::vector<double> layout;
  std::vector<double> values;

  bool operator==(const Contents&) const = default;
};

template <class ItkImage>
Contents contents_of(const ItkImage* image) {
  Contents contents;
  for (unsigned axis = 0; axis < ItkImage::ImageDimension; ++axis) {
    for (const auto& region : {image->GetLargestPossibleRegion(), image->GetBufferedRegion()}) {
      contents.layout.push_back(region.GetIndex(axis));
      contents.layout.push_back(region.GetSize(axis));
    }
    contents.layout.insert(contents.layout.end(),
                           {image->GetSpacing()[axis], image->GetOrigin()[axis],
                            image->GetDirection()(axis, 0), image->GetDirection()(axis, 1)});
  }
  using Value = typename itk::NumericTraits<typename ItkImage::PixelType>::ValueType;
  const auto* first = reinterpret_cast<const Value*>(image->GetBufferPointer());
  contents.values.assign(first, first + image->GetBufferedRegion().GetNumberOfPixels() *
                                            image->GetNumberOfComponentsPerPixel());
  return contents;
}

struct Tolerance {
  double share = 0;   ///< of the largest magnitude
  double levels = 0;  ///< that this many voxels in a hundred may be off by one level
};

constexpr Tolerance exact{};
constexpr Tolerance rounding{1e-5};

void expect_near(const Contents& actual, const Contents& expected, const Tolerance& tolerance);

enum class Runs : uint8_t { in_voxlane, in_itk };

template <class In, class Out>
using MakeFilter = std::function<itk::SmartPointer<itk::ImageToImageFilter<In, Out>>()>;

/// The filter's outputs when it is used in each way that programs do.
template <class In, class Out>
std::vector<Contents> every_use(const MakeFilter<In, Out>& make, const In* input, bool is_ours) {
  std::vector<Contents> outputs;
  const auto filter = make();
  filter->SetInput(input);
  filter->Update();
  outputs.push_back(contents_of(filter->GetOutput()));

  // A part, of an input that is all there, and then of one that is made on request.
  auto part = filter->GetOutput()->GetLargestPossibleRegion();
  part.ShrinkByRadius(4);
  part.SetSize(0, 21);
  const auto on_request = itk::CastImageFilter<In, In>::New();
  on_request->InPlaceOff();
  on_request->SetInput(input);
  for (const In* source : {input, static_cast<const In*>(on_request->GetOutput())}) {
    const auto partial = make();
    partial->SetInput(source);
    partial->GetOutput()->SetRequestedRegion(part);
    partial->Update();
    outputs.push_back(contents_of(partial->GetOutput()));
  }

  // Behind a filter that hands its result over.
  if (!is_ours) return outputs.push_back(outputs[0]), outputs;
  const auto before = PipelineImageFilter<In>::New();
  before->SetFunction([](const Image& image) { return image; });
  before->SetInput(input);
  before->ReleaseDataFlagOn();
  filter->SetInput(before->GetOutput());
  filter->Update();
  outputs.push_back(contents_of(filter->GetOutput()));
  EXPECT_TRUE(outputs.back() == outputs[0]) << "the handover changed the result";
  return outputs;
}

template <class In, class Out>
void compare_uses(const MakeFilter<In, Out>& make, const In* input, const Tolerance& tolerance,
                  Runs runs) {
  unregister_itk_filters();
  const std::vector expected = every_use(make, input, false);
  register_itk_filters();
  const Since since;
  const std::vector actual = every_use(make, input, true);
  if (runs == Runs::in_voxlane) {
    EXPECT_EQ((*since).runs, 5);
    EXPECT_EQ((*since).fallbacks, 0);
  } else {
    EXPECT_GE((*since).fallbacks, 4);
  }
  for (std::size_t use = 0; use < expected.size(); ++use) {
    SCOPED_TRACE((std::array{"whole", "a part", "a part on request", "handed over"}[use]));
    expect_near(actual[use], expected[use], tolerance);
  }
}

/// `Filter` is ITK's class.
template <class Filter>
void expect_as_itk(const typename Filter::InputImageType* input, const Tolerance& tolerance,
                   const std::function<void(Filter&)>& configure, Runs runs = Runs::in_voxlane,
                   const std::source_location& caller = std::source_location::current()) {
  const testing::ScopedTrace trace(caller.file_name(), static_cast<int>(caller.line()),
                                   "this filter");
  const auto make = [&] {
    const auto filter = Filter::New();
    configure(*filter);
    return filter;
  };
  compare_uses<typename Filter::InputImageType, typename Filter::OutputImageType>(make, input,
                                                                                  tolerance, runs);
}

template <class Filter>
void expect_fallback(const typename Filter::InputImageType* input,
                     const std::function<void(Filter&)>& configure,
                     const std::source_location& caller = std::source_location::current()) {
  expect_as_itk<Filter>(input, exact, configure, Runs::in_itk, caller);
}

}  // namespace voxlane::test
