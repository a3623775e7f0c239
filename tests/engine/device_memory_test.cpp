#include "voxlane/device_memory.hpp"

#include <gmock/gmock.h>

#include "support/on_every_device.hpp"
#include "voxlane/error.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

VOXLANE_DEVICE_SUITE(DeviceMemory);

TEST_P(DeviceMemory, IsSharedWithNoCopyWhereItHasAddresses) {
  const Image source = noise({{37, 21, 5}}, PixelType::float32, 2).image();
  const Image kept = duplicate(source).evaluate(context);
  EXPECT_FALSE(device_voxels(duplicate(kept)));
  const std::optional<DeviceVoxels> voxels = device_voxels(kept);
  if (GetParam().starts_with("opencl")) {
    EXPECT_FALSE(voxels);
    EXPECT_THROW(image_on_device(std::make_shared<float>(), kept.type(), {}, 1, context), Error);
    return;
  }
  if (!voxels) FAIL() << "an evaluated image has no voxels";
  EXPECT_EQ(voxels->device, context.device().name);
  EXPECT_FALSE(voxels->is_shared);
  EXPECT_EQ(cuda_stream(context) != nullptr, GetParam() != "cpu");

  auto* const second = static_cast<float*>(voxels->address.get()) + kept.geometry().voxel_count();
  const Image plane =
      image_on_device({voxels->address, second}, kept.type(), kept.geometry(), 1, context);
  synchronize(context);
  EXPECT_EQ(plane.to_vector<float>(context), component(source, {1}).to_vector<float>(context));
  EXPECT_TRUE(device_voxels(kept).value_or(DeviceVoxels{}).is_shared);
}

}  // namespace
}  // namespace voxlane::test
