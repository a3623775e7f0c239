// Cases whose reference is ITK's own filter, run on double images.

#include <fmt/ranges.h>
#include <itkBinaryThresholdImageFilter.h>
#include <itkClampImageFilter.h>
#include <itkConstantPadImageFilter.h>
#include <itkGradientImageFilter.h>
#include <itkGradientMagnitudeImageFilter.h>
#include <itkIntensityWindowingImageFilter.h>
#include <itkLaplacianImageFilter.h>
#include <itkMaximumProjectionImageFilter.h>
#include <itkMeanImageFilter.h>
#include <itkOtsuThresholdImageFilter.h>
#include <itkRecursiveGaussianImageFilter.h>
#include <itkRegionOfInterestImageFilter.h>
#include <itkRescaleIntensityImageFilter.h>
#include <itkStatisticsImageFilter.h>

#include "support/cases.hpp"
#include "support/reference.hpp"
#include "voxlane/measure.hpp"

namespace voxlane::test {
namespace {

using enum PixelType;
using ItkImage = itk::Image<double, 3>;

ItkImage::Pointer to_itk(const Volume& volume) {
  const Geometry& grid = volume.geometry;
  ItkImage::SizeType size;
  ItkImage::DirectionType direction;
  for (int i = 0; i < 3; ++i) size[i] = grid.size[i];
  for (int i = 0; i < 9; ++i) direction(i / 3, i % 3) = grid.direction[i];
  auto image = ItkImage::New();
  image->SetRegions(size);
  image->SetSpacing(grid.spacing.data());
  image->SetOrigin(grid.origin.data());
  image->SetDirection(direction);
  image->Allocate();
  std::ranges::copy(volume.values, image->GetBufferPointer());
  return image;
}

template <class Output>
Volume from_itk(const Output& image, PixelType type) {
  const auto& region = image.GetLargestPossibleRegion();
  const auto origin = image.template TransformIndexToPhysicalPoint<double>(region.GetIndex());
  Geometry grid;
  for (int i = 0; i < 3; ++i) {
    grid.size[i] = static_cast<std::int64_t>(region.GetSize(i));
    grid.spacing[i] = image.GetSpacing()[i];
    grid.origin[i] = origin[i];
  }
  for (int i = 0; i < 9; ++i) grid.direction[i] = image.GetDirection()(i / 3, i % 3);
  Volume volume{grid, type, static_cast<int>(image.GetNumberOfComponentsPerPixel())};
  std::copy_n(reinterpret_cast<const double*>(image.GetBufferPointer()), volume.values.size(),
              volume.values.begin());
  return volume;
}

/// A reference that runs a Filter, after `configure`, and calls the result `type`.
template <class Filter>
auto by(PixelType type, const std::function<void(Filter&)>& configure = [](Filter&) {}) {
  return [=](const Volume& volume) {
    const auto filter = Filter::New();
    filter->SetInput(to_itk(volume));
    configure(*filter);
    filter->Update();
    return from_itk(*filter->GetOutput(), type);
  };
}

template <template <class...> class Filter>
using On = Filter<ItkImage, ItkImage>;

void add_neighbourhoods(CaseList& list, const std::string& suffix, const Volume& scan) {
  list.push_back({"gradient_magnitude" + suffix, scan, "gradient_magnitude",
                  by<On<itk::GradientMagnitudeImageFilter>>(float32)});
  list.push_back({"gradient" + suffix, scan, "gradient",
                  by<itk::GradientImageFilter<ItkImage, double, double>>(float32)});
  list.push_back(
      {"laplacian" + suffix, scan, "laplacian", by<On<itk::LaplacianImageFilter>>(float32)});
  list.push_back(
      {"mean" + suffix, scan, "mean radius=2,1,3",
       by<On<itk::MeanImageFilter>>(float32, [](auto& mean) { mean.SetRadius({{2, 1, 3}}); })});
}

/// ITK's filter along z, x and y, as its smoothing filter runs it, with derivatives per mm.
Case recursive_case(const std::string& name, const Volume& scan, double sigma,
                    std::array<int, 3> order, double tolerance) {
  using Filter = On<itk::RecursiveGaussianImageFilter>;
  const auto reference = [=](Volume volume) {
    for (const int axis : {2, 0, 1}) {
      if (volume.geometry.size[axis] == 1) continue;
      volume = by<Filter>(float64, [&](Filter& filter) {
        filter.SetDirection(axis);
        filter.SetSigma(sigma);
        filter.SetOrder(static_cast<itk::GaussianOrderEnum>(order[axis]));
      })(volume);
      for (double& value : volume.values)
        value /= std::pow(volume.geometry.spacing[axis], order[axis]);
    }
    volume.type = filtered_type(scan.type);
    return volume;
  };
  return {"recursive_gaussian" + name, scan,
          fmt::format("recursive_gaussian sigma={} order={}", sigma, fmt::join(order, ",")),
          reference, tolerance};
}

void add_recursive(CaseList& list, const Volume& scan) {
  const Volume floats = noise(scan.geometry);
  list.push_back(recursive_case("", scan, 1.5, {0, 0, 0}, rounding(float32)));
  list.push_back(recursive_case("_derivatives", floats, 2, {2, 0, 1}, rounding(float32)));
  list.push_back(recursive_case("_of_a_slice", noise(oblique({1100, 530, 1})), 0.6, {0, 1, 0},
                                rounding(float32)));
  // It is ITK's recurrence that loses digits here: the cases in ops/ hold ours to 1e-13.
  list.push_back(recursive_case("_in_float64", noise(scan.geometry, float64), 3, {0, 2, 0}, 1e-11));
}

/// Two overlapping classes, from `lowest` to `highest`.
Case otsu_case(PixelType type, double lowest, double highest, int bins) {
  const bool is_whole = type != float32 && type != float64;
  const Volume scan = noise(oblique({67, 35, 31})).map(type, [=](double v) {
    const double value = lowest + (highest - lowest) * (0.5 + 0.5 * std::cbrt((v - 30) / 130));
    return is_whole ? std::round(value) : type == float32 ? static_cast<float>(value) : value;
  });
  using Filter = On<itk::OtsuThresholdImageFilter>;
  const auto reference = [=](const Volume& volume) {
    const auto filter = Filter::New();
    filter->SetInput(to_itk(volume));
    filter->SetNumberOfHistogramBins(bins);
    filter->Update();
    double level = filter->GetThreshold();
    // As ITK's cast to the pixel type.
    level = is_whole ? std::trunc(level) : type == float32 ? static_cast<float>(level) : level;
    return volume.map(uint8, [=](double value) { return value > level; });
  };
  return {fmt::format("otsu_of_{}_in_{}_bins", name_of(type), bins), scan,
          fmt::format("otsu bins={}", bins), reference, exact};
}

void add_intensities(CaseList& list, const Volume& scan) {
  list.push_back({"threshold", scan, "threshold lower=-500 upper=9000",
                  by<On<itk::BinaryThresholdImageFilter>>(uint8,
                                                          [](auto& threshold) {
                                                            threshold.SetLowerThreshold(-500);
                                                            threshold.SetUpperThreshold(9000);
                                                            threshold.SetInsideValue(1);
                                                          }),
                  exact});
  list.push_back(
      {"clamp", scan, "clamp lower=-500 upper=9000",
       by<On<itk::ClampImageFilter>>(int16, [](auto& clamp) { clamp.SetBounds(-500, 9000); }),
       exact});
  const auto to_bytes = [](auto& filter) {
    filter.SetOutputMinimum(0);
    filter.SetOutputMaximum(255);
  };
  list.push_back({"rescale", scan, "rescale upper=255",
                  by<On<itk::RescaleIntensityImageFilter>>(float32, to_bytes)});
  list.push_back({"window", scan, "rescale upper=255 from_lower=-500 from_upper=9000",
                  by<On<itk::IntensityWindowingImageFilter>>(float32, [=](auto& window) {
                    to_bytes(window);
                    window.SetWindowMinimum(-500);
                    window.SetWindowMaximum(9000);
                  })});
  list.push_back({"summarize", scan,
                  [](const Image& image, const Context& context) {
                    const Summary s = summarize(image, context);
                    return row_of(float64, {s.min, s.max, s.mean, std::sqrt(s.variance)}).image();
                  },
                  [](const Volume& volume) {
                    const auto s = itk::StatisticsImageFilter<ItkImage>::New();
                    s->SetInput(to_itk(volume));
                    s->Update();
                    return row_of(float64,
                                  {s->GetMinimum(), s->GetMaximum(), s->GetMean(), s->GetSigma()});
                  },
                  rounding(float64)});
}

void add_regions(CaseList& list, const Volume& scan) {
  list.push_back(
      {"crop", scan, "crop start=3,4,5 size=41,20,7",
       by<On<itk::RegionOfInterestImageFilter>>(
           int16, [](auto& crop) { crop.SetRegionOfInterest({{{3, 4, 5}}, {{41, 20, 7}}}); }),
       exact});
  list.push_back({"pad", scan, "pad before=3,4,5 after=1,0,2 value=-1024",
                  by<On<itk::ConstantPadImageFilter>>(int16,
                                                      [](auto& pad) {
                                                        pad.SetPadLowerBound({{3, 4, 5}});
                                                        pad.SetPadUpperBound({{1, 0, 2}});
                                                        pad.SetConstant(-1024);
                                                      }),
                  exact});
  list.push_back({"max_projection", scan, "max_projection",
                  [](const Volume& volume) {
                    // ITK makes the one slice as thick as the volume; ours is slice 0.
                    Volume projection = by<On<itk::MaximumProjectionImageFilter>>(int16)(volume);
                    projection.geometry.spacing = volume.geometry.spacing;
                    projection.geometry.origin = volume.geometry.origin;
                    return projection;
                  },
                  exact});
}

const Cases against_itk_cases("as_itk", [](CaseList& list) {
  const Volume scan = noise(oblique({67, 35, 19}), int16);
  add_neighbourhoods(list, "", scan);
  add_neighbourhoods(list, "_of_a_slice", noise(oblique({67, 35, 1}), int16));
  add_intensities(list, scan);
  add_regions(list, scan);
  add_recursive(list, scan);
  list.push_back(otsu_case(int16, -1024, 900, 256));
  list.push_back(otsu_case(float32, -0.3, 2.9, 256));
  list.push_back(otsu_case(float32, 5, 6, 5000));
  list.push_back(otsu_case(float64, -1e-3, 1e5, 17));
});

}  // namespace
}  // namespace voxlane::test
