// What ITK's pipeline promises, and what stays on the device.

#include <itkAddImageFilter.h>
#include <itkChangeInformationImageFilter.h>
#include <itkGradientMagnitudeImageFilter.h>
#include <itkImageBufferRange.h>
#include <itkLinearInterpolateImageFunction.h>
#include <itkStreamingImageFilter.h>

#include <cfenv>

#include "harness.hpp"
#include "voxlane/itk/smoothing.hpp"

namespace voxlane::test {
namespace {

using Floats = Scan<float>;
using Median = itk::MedianImageFilter<Floats, Floats>;
using Smoothing = itk::SmoothingRecursiveGaussianImageFilter<Floats>;
using Gradient = itk::GradientMagnitudeImageFilter<Floats, Floats>;

class Pipelines : public OnDevice {
 protected:
  /// A program gives what it would give with ITK alone.
  static void expect_as_with_itk(const std::function<std::vector<Contents>()>& program) {
    unregister_itk_filters();
    const std::vector expected = program();
    register_itk_filters();
    const Since since;
    const std::vector actual = program();
    EXPECT_GT((*since).runs, 0);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      SCOPED_TRACE(i);
      expect_near(actual.at(i), expected[i], rounding);
    }
  }

  void TearDown() override {
    unsetenv("VOXLANE_ITK_RESIDENT");
    unsetenv("VOXLANE_LOG");
    OnDevice::TearDown();
  }
};

INSTANTIATE_TEST_SUITE_P(, Pipelines, testing::ValuesIn(devices_for_itk(true)), name_of_device);

struct Chain {
  explicit Chain(bool releases) {
    median->SetInput(input);
    smoothing->SetInput(median->GetOutput());
    gradient->SetInput(smoothing->GetOutput());
    median->SetReleaseDataFlag(releases);
    smoothing->SetReleaseDataFlag(releases);
  }

  Contents updated() const {
    gradient->Update();
    return contents_of(gradient->GetOutput());
  }

  Floats::Pointer input = phantom<Floats>();
  Median::Pointer median = Median::New();
  Smoothing::Pointer smoothing = Smoothing::New();
  Gradient::Pointer gradient = Gradient::New();
};

TEST_P(Pipelines, AChainWithReleaseDataMakesOneUploadAndOneDownload) {
  const Contents expected = Chain(true).updated();
  register_itk_filters();
  const auto bytes = GetParam() == "cpu" ? 0 : std::ssize(expected.values) * 4;
  for (const auto& [releases, resident, trips] :
       {std::tuple{true, "0", 1}, {false, "0", 3}, {false, "1", 1}}) {
    setenv("VOXLANE_ITK_RESIDENT", resident, 1);
    const Chain chain(releases);
    const Since since;
    expect_near(chain.updated(), expected, rounding);
    chain.updated();
    EXPECT_EQ((*since).runs, 3);
    EXPECT_EQ((*since).handovers, 3 - trips);
    EXPECT_EQ((*since).uploaded_bytes, trips * bytes);
    EXPECT_EQ((*since).downloaded_bytes, trips * bytes);
    EXPECT_EQ(chain.median->GetOutput()->GetDataReleased(), trips == 1);
    EXPECT_EQ(chain.median->GetOutput()->GetBufferPointer() == nullptr, trips == 1);
  }
}

TEST_P(Pipelines, AnotherUpdateSeesWhatChanged) {
  for (const bool releases : {false, true}) {
    expect_as_with_itk([=] {
      const Chain chain(releases);
      std::vector outputs{chain.updated()};
      chain.smoothing->SetSigma(2);
      outputs.push_back(chain.updated());
      chain.input->FillBuffer(3);
      chain.input->SetPixel({{9, 20, 9}}, 500);
      chain.median->SetRadius({{0, 0, 0}});
      outputs.push_back(chain.updated());
      chain.median->Update();
      outputs.push_back(contents_of(chain.median->GetOutput()));
      return outputs;
    });
  }
}

TEST_P(Pipelines, NoAccessorMeetsAStaleVoxel) {
  const Floats::IndexType place{{9, 20, 9}};
  const std::vector<std::function<void(Floats&)>> writes{
      [&](Floats& image) { image.SetPixel(place, image.GetPixel(place) + 999); },
      [](Floats& image) { *image.GetBufferPointer() += 999; },
      [](Floats& image) { (*image.GetPixelContainer())[5] += 999; },
      [](Floats& image) { itk::ImageBufferRange<Floats>(image)[70] += 999; },
      [](Floats& image) {
        itk::ImageRegionIterator<Floats>(&image, image.GetBufferedRegion()).Value() += 999;
      },
      [&](Floats& image) {
        const auto interpolator = itk::LinearInterpolateImageFunction<Floats>::New();
        interpolator->SetInputImage(&image);
        image[place] = static_cast<float>(9 * interpolator->EvaluateAtIndex(place));
      }};
  expect_as_with_itk([&] {
    std::vector<Contents> outputs;
    for (const auto& write : writes) {
      // Between two updates, and then in the middle of one.
      const Chain paused(false);
      paused.updated();
      write(*paused.smoothing->GetOutput());
      paused.gradient->Modified();
      outputs.push_back(paused.updated());
      for (const bool at_the_end : {false, true}) {
        const Chain observed(true);
        const auto visit = [&](const itk::EventObject&) {
          write(*observed.smoothing->GetOutput());
        };
        at_the_end ? observed.smoothing->AddObserver(itk::EndEvent(), visit)
                   : observed.gradient->AddObserver(itk::StartEvent(), visit);
        outputs.push_back(observed.updated());
      }
    }
    const Chain watched(true);
    watched.gradient->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject&) {
      EXPECT_GT(watched.gradient->GetInput()->GetPixel(place), 0);
    });
    outputs.push_back(watched.updated());
    return outputs;
  });
}

TEST_P(Pipelines, StockFiltersMayStandBetweenAndBeside) {
  for (const char* resident : {"0", "1"}) {
    setenv("VOXLANE_ITK_RESIDENT", resident, 1);
    for (const bool releases : {false, true}) {
      expect_as_with_itk([=] {
        const Chain chain(releases);
        const auto relabel = itk::ChangeInformationImageFilter<Floats>::New();
        relabel->SetInput(chain.median->GetOutput());
        relabel->ChangeSpacingOn();
        chain.smoothing->SetInput(relabel->GetOutput());
        std::vector outputs{chain.updated()};

        for (const unsigned side : {0, 1}) {
          const Chain diamond(releases);
          const auto sum = itk::AddImageFilter<Floats>::New();
          sum->SetInput(side, diamond.gradient->GetOutput());
          sum->SetInput(1 - side, diamond.median->GetOutput());
          diamond.median->ReleaseDataFlagOff();
          sum->Update();
          outputs.push_back(contents_of(sum->GetOutput()));
        }

        const Chain fork(releases);
        const auto other = Gradient::New();
        const auto sum = itk::AddImageFilter<Floats>::New();
        other->SetInput(fork.median->GetOutput());
        sum->SetInput(0, other->GetOutput());
        sum->SetInput(1, fork.gradient->GetOutput());
        sum->Update();
        outputs.push_back(contents_of(sum->GetOutput()));
        return outputs;
      });
    }
  }
}

TEST_P(Pipelines, ResidentKeepsWhatCannotBeMadeAgainOrSaysThatItIsGone) {
  setenv("VOXLANE_ITK_RESIDENT", "1", 1);
  expect_as_with_itk([] {
    const Chain chain(false);
    chain.input->ReleaseDataFlagOn();
    chain.updated();
    chain.smoothing->SetSigma(2);
    return std::vector{chain.updated()};
  });
  const Chain chain(false);
  chain.updated();
  chain.input->ReleaseData();
  chain.smoothing->SetSigma(2);
  EXPECT_THROW(chain.updated(), itk::ExceptionObject);
}

TEST_P(Pipelines, AProgramThatTrapsFloatingPointExceptionsStaysInITK) {
  register_itk_filters();
  const Chain chain(true);
  const Since since;
  feenableexcept(FE_DIVBYZERO);
  chain.median->Update();
  fedisableexcept(FE_DIVBYZERO);
  EXPECT_EQ((*since).fallbacks, 1);
}

TEST_P(Pipelines, AChainStreams) {
  expect_as_with_itk([] {
    const Chain chain(true);
    chain.gradient->SetInput(chain.median->GetOutput());
    const auto pieces = itk::StreamingImageFilter<Floats, Floats>::New();
    pieces->SetInput(chain.gradient->GetOutput());
    pieces->SetNumberOfStreamDivisions(19);
    pieces->Update();
    return std::vector{contents_of(pieces->GetOutput())};
  });
}

TEST_P(Pipelines, VoxelsLandWhereTheProgramExpects) {
  expect_as_with_itk([] {
    const Chain grafted(true);
    const auto target = phantom<Floats>();
    grafted.median->GraftOutput(target);
    grafted.updated();

    // The stock filter leaves memory that it shares.
    const Chain twice(false);
    twice.updated();
    const auto kept = Floats::New();
    kept->Graft(twice.smoothing->GetOutput());
    twice.smoothing->SetSigma(3);
    twice.updated();

    const Chain in_place(true);
    const auto alias = Floats::New();
    alias->Graft(in_place.input);
    in_place.smoothing->SetInput(in_place.input);
    in_place.smoothing->InPlaceOn();
    const Contents result = in_place.updated();
    EXPECT_TRUE(in_place.input->GetDataReleased());
    return std::vector{contents_of(target.GetPointer()), contents_of(kept.GetPointer()),
                       contents_of(alias.GetPointer()), result};
  });
}

TEST_P(Pipelines, ReportProgressAndCanBeAborted) {
  const Contents expected = Chain(true).updated();
  register_itk_filters();
  const Chain chain(true);
  std::vector<float> heard;
  int aborts = 0;
  chain.smoothing->AddObserver(itk::AbortEvent(), [&](const itk::EventObject&) { ++aborts; });
  chain.smoothing->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject&) {
    heard.push_back(chain.smoothing->GetProgress());
    if (aborts == 0) chain.smoothing->AbortGenerateDataOn();
  });
  EXPECT_THROW(chain.updated(), itk::ProcessAborted);
  EXPECT_EQ(aborts, 1);

  heard.clear();
  chain.gradient->ResetPipeline();
  expect_near(chain.updated(), expected, rounding);
  EXPECT_GT(heard.size(), 2);
  EXPECT_TRUE(std::ranges::is_sorted(heard));
  EXPECT_EQ(heard.back(), 1);
}

TEST_P(Pipelines, WorkWithinAMemoryBudgetOrSayWhyNot) {
  const Contents expected = Chain(true).updated();
  register_itk_filters();
  configure_itk({.device = GetParam(), .memory = 150'000});
  expect_near(Chain(true).updated(), expected, rounding);
  configure_itk({.device = GetParam(), .memory = 1});
  EXPECT_THAT([] { Chain(true).updated(); }, testing::ThrowsMessage<itk::ExceptionObject>(
                                                 testing::HasSubstr("MedianImageFilter: ")));
}

TEST_P(Pipelines, TheLogSaysWhatRanWhere) {
  register_itk_filters();
  setenv("VOXLANE_LOG", "1", 1);
  const Chain chain(true);
  chain.smoothing->SetSigma(0.15);
  testing::internal::CaptureStderr();
  chain.updated();
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::MatchesRegex("voxlane: MedianImageFilter ran on " + GetParam() +
                                    " in .* handed .*"
                                    "SmoothingRecursiveGaussianImageFilter runs in ITK: sigma .*"
                                    "GradientMagnitudeImageFilter ran on .*"));
}

TEST(Registration, IsNotNeededForAFilterThatIsNamed) {
  const Median::Pointer named = voxlane::MedianImageFilter<Floats>::New().GetPointer();
  EXPECT_STREQ(named->GetNameOfClass(), "MedianImageFilter");
  EXPECT_EQ(named->GetReferenceCount(), 1);
  named->SetInput(phantom<Floats>());
  const Since since;
  named->Update();
  EXPECT_EQ((*since).runs, 1);
}

TEST(Registration, CanBeRepeatedAndUndone) {
  const auto is_ours = [] {
    return dynamic_cast<voxlane::MedianImageFilter<Floats>*>(Median::New().GetPointer()) != nullptr;
  };
  register_itk_filters();
  register_itk_filters();
  EXPECT_TRUE(is_ours());
  EXPECT_EQ(Median::New()->GetReferenceCount(), 1);
  unregister_itk_filters();
  EXPECT_FALSE(is_ours());
  EXPECT_THROW(configure_itk({.device = "abacus"}), Error);
}

}  // namespace
}  // namespace voxlane::test
