// Times ITK's filters against voxlane's overrides, from an ITK image to an ITK image.
//
//   voxlane_itk_timer SIDE DIMENSION TYPE [NAME...]
//
// For each filter it prints the name, ITK's seconds, voxlane's, the largest difference, and the
// largest magnitude. VOXLANE_DEVICE chooses the device.

#include <fmt/format.h>
#include <itkAffineTransform.h>
#include <itkBinaryBallStructuringElement.h>

#include <chrono>
#include <random>

#include "voxlane/itk.hpp"
#include "voxlane/itk/derivatives.hpp"
#include "voxlane/itk/flow.hpp"
#include "voxlane/itk/morphology.hpp"
#include "voxlane/itk/resample.hpp"
#include "voxlane/itk/segmentation.hpp"
#include "voxlane/itk/smoothing.hpp"

namespace {

using Filters = std::vector<itk::ProcessObject::Pointer>;

/// Filters in their order, and a way to read the last one's values.
struct Pipeline {
  Filters filters;
  std::function<voxlane::Image()> result;
};

template <class Filter>
Pipeline ending_in(const itk::SmartPointer<Filter>& last, Filters filters = {}) {
  filters.emplace_back(last.GetPointer());
  return {filters, [last] { return voxlane::share_itk(*last->GetOutput()); }};
}

/// The median of the updates that follow the first, for about a second.
double seconds_of(const Pipeline& pipeline) {
  std::vector<double> times;
  for (double total = 0; times.size() < 2 || (total < 1 && times.size() < 300);
       total += times.back()) {
    pipeline.filters.front()->GetIndexedInputs()[0]->Modified();
    const auto start = std::chrono::steady_clock::now();
    pipeline.filters.back()->Update();
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    if (times.size() == 1) total -= times[0];
  }
  std::sort(times.begin() + 1, times.end());
  return times[(times.size() + 1) / 2];
}

template <class Pixel, unsigned Dimension>
class Workloads {
 public:
  using Scan = itk::Image<Pixel, Dimension>;
  using Floats = itk::Image<float, Dimension>;
  using Mask = itk::Image<std::uint8_t, Dimension>;
  using Labels = itk::Image<std::uint32_t, Dimension>;

  /// Blobs from 0 to 200 under noise, and the mask of their upper third.
  explicit Workloads(unsigned side) {
    scan_->SetRegions(itk::Size<Dimension>::Filled(side));
    mask_->SetRegions(itk::Size<Dimension>::Filled(side));
    scan_->Allocate();
    mask_->Allocate();
    std::vector<double> wave(side);
    for (unsigned i = 0; i < side; ++i) wave[i] = std::sin(i * 0.19) + std::sin(i * 0.047);
    std::minstd_rand random;
    for (std::size_t i = 0; i < scan_->GetPixelContainer()->Size(); ++i) {
      const double level = 90 +
                           15 * (wave[i % side] + wave[i / side % side] + wave[i / side / side]) +
                           static_cast<double>(random() % 2000) / 100;
      scan_->GetBufferPointer()[i] = static_cast<Pixel>(level);
      mask_->GetBufferPointer()[i] = level > 112 ? 255 : 0;
    }
  }

  std::vector<std::pair<std::string, std::function<Pipeline()>>> all() const {
    const auto sigma_2 = [](auto& filter) { filter.SetSigma(2); };
    const auto as_it_is = [](auto& /*filter*/) {};
    const auto five_steps = [](auto& filter) { filter.SetNumberOfIterations(5); };
    const auto ball_3 = [](auto& filter) {
      std::remove_cvref_t<decltype(filter.GetKernel())> ball;
      ball.SetRadius(3);
      ball.CreateStructuringElement();
      filter.SetKernel(ball);
    };
    using Ball = itk::BinaryBallStructuringElement<Pixel, Dimension>;
    using MaskBall = itk::BinaryBallStructuringElement<std::uint8_t, Dimension>;
    return {
        {"DiscreteGaussian", one<itk::DiscreteGaussianImageFilter<Scan>>(scan_, sigma_2)},
        {"SmoothingRecursiveGaussian",
         one<itk::SmoothingRecursiveGaussianImageFilter<Scan>>(scan_, sigma_2)},
        {"Median", one<itk::MedianImageFilter<Scan, Scan>>(scan_, as_it_is)},
        {"Mean", one<itk::MeanImageFilter<Scan, Scan>>(scan_, as_it_is)},
        {"Bilateral", one<itk::BilateralImageFilter<Scan, Scan>>(
                          scan_, [](auto& filter) { filter.SetDomainSigma(0.8); })},
        {"GradientAnisotropicDiffusion",
         one<itk::GradientAnisotropicDiffusionImageFilter<Scan, Floats>>(scan_, five_steps)},
        {"CurvatureAnisotropicDiffusion",
         one<itk::CurvatureAnisotropicDiffusionImageFilter<Scan, Floats>>(scan_, five_steps)},
        {"GradientMagnitude",
         one<itk::GradientMagnitudeImageFilter<Scan, Floats>>(scan_, as_it_is)},
        {"GradientMagnitudeRecursiveGaussian",
         one<itk::GradientMagnitudeRecursiveGaussianImageFilter<Scan, Floats>>(scan_, sigma_2)},
        {"HessianRecursiveGaussian", one<Hessian>(scan_, sigma_2)},
        {"HessianToObjectnessMeasure", [this] { return objectness(); }},
        {"MultiScaleHessianBasedMeasure",
         one<itk::MultiScaleHessianBasedMeasureImageFilter<Scan, Tensors, Floats>>(
             scan_,
             [](auto& filter) {
               filter.SetHessianToMeasureFilter(Objectness::New());
               filter.SetSigmaMinimum(1);
               filter.SetSigmaMaximum(4);
               filter.SetNumberOfSigmaSteps(4);
             })},
        {"GradientVectorFlow", [this] { return flow(); }},
        {"BinaryThreshold", one<itk::BinaryThresholdImageFilter<Scan, Mask>>(
                                scan_, [](auto& filter) { filter.SetLowerThreshold(112); })},
        {"BinaryDilate", one<itk::BinaryDilateImageFilter<Mask, Mask, MaskBall>>(mask_, ball_3)},
        {"BinaryErode", one<itk::BinaryErodeImageFilter<Mask, Mask, MaskBall>>(mask_, ball_3)},
        {"GrayscaleDilate", one<itk::GrayscaleDilateImageFilter<Scan, Scan, Ball>>(scan_, ball_3)},
        {"GrayscaleErode", one<itk::GrayscaleErodeImageFilter<Scan, Scan, Ball>>(scan_, ball_3)},
        {"ConnectedComponent",
         one<itk::ConnectedComponentImageFilter<Mask, Labels>>(mask_, as_it_is)},
        {"SignedMaurerDistanceMap",
         one<itk::SignedMaurerDistanceMapImageFilter<Mask, Floats>>(mask_, as_it_is)},
        {"Resample", one<itk::ResampleImageFilter<Scan, Scan>>(
                         scan_,
                         [this](auto& filter) {
                           const auto turn = itk::AffineTransform<double, Dimension>::New();
                           turn->Rotate(0, 1, 0.1);
                           filter.SetTransform(turn);
                           filter.SetOutputParametersFromImage(scan_);
                         })},
        {"chain", [this] { return chain(); }}};
  }

 private:
  using Hessian = itk::HessianRecursiveGaussianImageFilter<Scan>;
  using Tensors = typename Hessian::OutputImageType;
  using Objectness = itk::HessianToObjectnessMeasureImageFilter<Tensors, Floats>;

  template <class Filter, class Input, class Configure>
  static std::function<Pipeline()> one(const Input& input, Configure configure) {
    return [=] {
      const auto filter = Filter::New();
      filter->SetInput(input);
      configure(*filter);
      return ending_in(filter);
    };
  }

  Pipeline objectness() const {
    const auto hessian = voxlane::HessianRecursiveGaussianImageFilter<Scan>::New();
    hessian->SetInput(scan_);
    hessian->SetSigma(2);
    hessian->Update();
    const auto filter = Objectness::New();
    filter->SetInput(hessian->GetOutput());
    return ending_in(filter);
  }

  Pipeline flow() const {
    using Vectors = itk::Image<itk::Vector<float, Dimension>, Dimension>;
    const auto filter = itk::GradientVectorFlowImageFilter<Vectors, Vectors>::New();
    filter->SetInput(voxlane::to_itk<Vectors>(voxlane::gradient(voxlane::share_itk(*scan_))));
    filter->SetIterationNum(5);
    return ending_in(filter);
  }

  Pipeline chain() const {
    const auto median = itk::MedianImageFilter<Scan, Scan>::New();
    const auto smoothing = itk::SmoothingRecursiveGaussianImageFilter<Scan, Floats>::New();
    const auto gradient = itk::GradientMagnitudeImageFilter<Floats, Floats>::New();
    const auto threshold = itk::BinaryThresholdImageFilter<Floats, Mask>::New();
    const auto components = itk::ConnectedComponentImageFilter<Mask, Labels>::New();
    median->SetInput(scan_);
    smoothing->SetInput(median->GetOutput());
    smoothing->SetSigma(2);
    gradient->SetInput(smoothing->GetOutput());
    threshold->SetInput(gradient->GetOutput());
    threshold->SetLowerThreshold(4);
    components->SetInput(threshold->GetOutput());
    const Filters before{median.GetPointer(), smoothing.GetPointer(), gradient.GetPointer(),
                         threshold.GetPointer()};
    for (const auto& filter : before) filter->ReleaseDataFlagOn();
    return ending_in(components, before);
  }

  typename Scan::Pointer scan_ = Scan::New();
  typename Mask::Pointer mask_ = Mask::New();
};

template <class Pixel, unsigned Dimension>
void run(unsigned side, const std::vector<std::string>& names) {
  const Workloads<Pixel, Dimension> workloads(side);
  const voxlane::Context cpu({.device = "cpu"});
  const auto magnitude = [&](const voxlane::Image& image) {
    const voxlane::Summary summary = voxlane::summarize(image, cpu);
    return std::max(summary.max, -summary.min);
  };
  for (const auto& [name, make] : workloads.all()) {
    if (names.empty() ? name == "chain" : std::ranges::count(names, name) == 0) continue;
    voxlane::unregister_itk_filters();
    const Pipeline stock = make();
    const double stock_seconds = seconds_of(stock);
    voxlane::register_itk_filters();
    const Pipeline ours = make();
    const double our_seconds = seconds_of(ours);
    fmt::print("{} {:.4g} {:.4g} {:.3g} {:.4g}\n", name, stock_seconds, our_seconds,
               magnitude(ours.result() - stock.result()), magnitude(stock.result()));
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string kind = words.size() < 3 ? "" : words[1] + ' ' + words[2];
  if (kind != "2 uint8" && kind != "3 float32") {
    std::cerr << "usage: voxlane_itk_timer SIDE (2 uint8 | 3 float32) [NAME...]\n";
    return 2;
  }
  (kind == "2 uint8" ? run<std::uint8_t, 2> : run<float, 3>)(std::stoul(words[0]),
                                                             {words.begin() + 3, words.end()});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
