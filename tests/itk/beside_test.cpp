// Conversions, and PipelineImageFilter.

#include <itkStreamingImageFilter.h>
#include <itkVectorImage.h>

#include "harness.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Beside : public OnDevice {
 protected:
  Context context{{.device = GetParam()}};
  Scan<int16_t>::Pointer scan = phantom<Scan<int16_t>>(-1024, 3000);
};

INSTANTIATE_TEST_SUITE_P(, Beside, testing::ValuesIn(devices_for_itk(true)), name_of_device);

TEST_P(Beside, EveryVoxelKeepsItsValueAndItsPlace) {
  const auto back = to_itk<Scan<int16_t>>(from_itk(*scan, context), context);
  EXPECT_EQ(contents_of(back.GetPointer()).values, contents_of(scan.GetPointer()).values);
  const auto place =
      scan->TransformIndexToPhysicalPoint<double>(itk::Index<3>{{-7 + 60, 11 + 30, 3 + 10}});
  EXPECT_LT(place.EuclideanDistanceTo(
                back->TransformIndexToPhysicalPoint<double>(itk::Index<3>{{60, 30, 10}})),
            1e-12);
  EXPECT_LT(place.EuclideanDistanceTo(
                itk::Point<double, 3>(share_itk(*scan).geometry().point_at({60, 30, 10}))),
            1e-12);

  const Image slopes = gradient(share_itk(*phantom<Slice<float>>()));
  const auto fixed = to_itk<Slice<itk::Vector<float, 2>>>(slopes, context);
  const auto variable = to_itk<itk::VectorImage<float, 2>>(slopes, context);
  EXPECT_EQ(fixed->GetPixel({{5, 0}})[1], slopes.to_vector<float>(context)[11]);
  EXPECT_EQ(from_itk(*variable, context).to_vector<float>(context),
            share_itk(*fixed).to_vector<float>(context));
}

TEST_P(Beside, ASnapshotIsKeptAndSharingCopiesNothing) {
  const Image snapshot = from_itk(*scan, context);
  const std::vector before = snapshot.to_vector<int16_t>(context);
  scan->FillBuffer(5);
  const Image shared = share_itk(*scan);
  scan->GetBufferPointer()[0] = 6;
  scan = nullptr;
  EXPECT_EQ(snapshot.to_vector<int16_t>(context), before);
  EXPECT_EQ(summarize(shared, context).max, 6);
}

TEST_P(Beside, AConversionThatWouldLoseSomethingIsRefused) {
  const Image image = share_itk(*scan);
  EXPECT_THAT([&] { to_itk<Scan<float>>(image); },
              ThrowsMessage<Error>(HasSubstr("int16, and not float32")));
  EXPECT_THAT([&] { to_itk<Slice<int16_t>>(image); }, ThrowsMessage<Error>(HasSubstr("a volume")));
  EXPECT_THAT([&] { to_itk<Slice<int16_t>>(slice(image, {Axis::x})); },
              ThrowsMessage<Error>(HasSubstr("not axial")));
  EXPECT_THAT([&] { to_itk<Scan<float>>(gradient(image)); },
              ThrowsMessage<Error>(HasSubstr("3 components")));
  EXPECT_THAT([] { share_itk(*Scan<float>::New()); }, ThrowsMessage<Error>(HasSubstr("Update()")));
}

TEST_P(Beside, APipelineStreamsAndAsksOnlyForWhatItNeeds) {
  const auto source = itk::CastImageFilter<Scan<int16_t>, Scan<int16_t>>::New();
  source->InPlaceOff();
  source->SetInput(scan);
  itk::SizeValueType most_slices = 0;
  source->AddObserver(itk::EndEvent(), [&](const itk::EventObject&) {
    most_slices = std::max(most_slices, source->GetOutput()->GetBufferedRegion().GetSize(2));
  });
  const auto stage = PipelineImageFilter<Scan<int16_t>, Scan<float>>::New();
  stage->SetInput(source->GetOutput());
  const auto pieces = itk::StreamingImageFilter<Scan<float>, Scan<float>>::New();
  pieces->SetInput(stage->GetOutput());
  pieces->SetNumberOfStreamDivisions(19);

  for (const auto& [steps, slices] :
       {std::pair{"multiply value=2", 1}, {"mean gradient_magnitude", 5}, {"rescale", 19}}) {
    stage->SetSteps(steps);
    most_slices = 0;
    source->Modified();
    pieces->Update();
    const std::vector whole =
        parse_steps(split_steps(steps))(share_itk(*scan)).to_vector<float>(context);
    const Contents streamed = contents_of(pieces->GetOutput());
    EXPECT_TRUE(std::ranges::equal(streamed.values, whole)) << steps;
    EXPECT_EQ(streamed.layout, contents_of(scan.GetPointer()).layout);
    EXPECT_EQ(most_slices, slices) << steps;
  }
}

TEST_P(Beside, APipelineMayChangeTheGridAndLookAtVoxels) {
  const auto source = itk::CastImageFilter<Scan<int16_t>, Scan<float>>::New();
  source->SetInput(scan);
  const auto function = [&](const Image& image) {
    return max_projection(image - summarize(image, context).min) / 16.5;
  };
  const auto stage = PipelineImageFilter<Scan<float>, Slice<uint8_t>>::New();
  stage->SetInput(source->GetOutput());
  stage->SetFunction(function);
  stage->Update();
  const auto expected =
      to_itk<Slice<uint8_t>>(cast(function(share_itk(*scan)), {PixelType::uint8}), context);
  expect_near(contents_of(stage->GetOutput()), contents_of(expected.GetPointer()), exact);
}

TEST_P(Beside, APipelineThatCannotRunThrowsITKsException) {
  const auto stage = PipelineImageFilter<Scan<int16_t>>::New();
  stage->SetInput(scan);
  EXPECT_THAT([&] { stage->Update(); }, ThrowsMessage<itk::ExceptionObject>(HasSubstr("SetSteps")));
  EXPECT_THAT([&] { stage->SetSteps("gausian"); }, ThrowsMessage<Error>(HasSubstr("gaussian")));
  stage->SetSteps("crop start=99");
  EXPECT_THAT([&] { stage->Update(); },
              ThrowsMessage<itk::ExceptionObject>(HasSubstr("is not a part")));
}

}  // namespace
}  // namespace voxlane::test
