// Plans alone, for devices and volumes that no test machine needs to have.

#include "exec/plan.hpp"

#include <gmock/gmock.h>

#include "support/cases.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

constexpr int64_t mebibyte = 1 << 20;

class PaperGpu final : public Device {
 public:
  PaperGpu(int64_t free, int64_t largest) : Device({"paper", ""}), free_(free), largest_(largest) {}

  /// For a sink, from a stream of `size` float32 voxels that is never opened.
  Plan plan(const std::string& steps, const Index& size, int64_t budget = 0) {
    result_ = parse_steps(split_steps(steps))(
        stream_in({[] { return nullptr; }, true}, PixelType::float32, {size}));
    return make_plan({std::array{&Node::of(result_)}, Delivery::stream, budget}, *this);
  }

 private:
  std::shared_ptr<void> allocate(int64_t /*bytes*/) override { return {}; }
  std::shared_ptr<void> allocate_pinned(int64_t /*bytes*/) override { return {}; }
  int64_t free_bytes() override { return free_; }
  int64_t largest_buffer() const override { return largest_; }
  void upload(const void* /*source*/, const Buffer& /*destination*/) override {}
  void download(const Buffer& /*source*/, void* /*destination*/) override {}
  void finish() override {}

  int64_t free_;
  int64_t largest_;
  Image result_{std::vector<float>(1), {}};
};

TEST(Plan, KeepsWithinWhatTheDeviceHasFree) {
  PaperGpu gpu(20 * mebibyte, 1024 * mebibyte);
  for (const int64_t budget : {int64_t{0}, 1024 * mebibyte}) {
    EXPECT_LE(gpu.plan("gaussian", {256, 256, 256}, budget).peak_bytes, 20 * mebibyte);
  }
}

TEST(Plan, KeepsWithinTheLargestBuffer) {
  PaperGpu gpu(8192 * mebibyte, 8 * mebibyte);
  for (const Stage& stage : gpu.plan("recursive_gaussian otsu", {256, 256, 256}).stages) {
    EXPECT_THAT(stage.slots, testing::Each(testing::Le(8 * mebibyte)));
  }
}

TEST(Plan, OverlapsWhatFitsAndStillMovesItOnce) {
  PaperGpu gpu(8192 * mebibyte, 8192 * mebibyte);
  for (const char* steps :
       {"gaussian sigma=2", "gaussian rescale", "recursive_gaussian", "rescale"}) {
    const Plan plan = gpu.plan(steps, {512, 512, 512});
    EXPECT_EQ(plan.moved_bytes(), 1024 * mebibyte) << describe(plan, gpu);
  }
  EXPECT_TRUE(gpu.plan("gaussian sigma=2", {512, 512, 512}).stages.at(0).overlaps());
}

TEST(Plan, CopiesASmallStreamRatherThanSpillWhatIsMadeOfIt) {
  PaperGpu gpu(8192 * mebibyte, 8192 * mebibyte);
  const Plan plan = gpu.plan("pad after=1000 gaussian sigma=3 max_projection axis=x", {90, 90, 90},
                             16 * mebibyte);
  // The padded image has 5 GB.
  EXPECT_LT(plan.moved_bytes(), 100 * mebibyte) << describe(plan, gpu);
}

TEST(Plan, CountsVoxelsAndBytesIn64Bits) {
  PaperGpu gpu(8192 * mebibyte, 8192 * mebibyte);
  const Plan plan = gpu.plan("gaussian sigma=2", {2048, 2048, 4096}, 2048 * mebibyte);
  EXPECT_EQ(plan.moved_bytes(), int64_t{2} << 36);
  EXPECT_EQ(plan.stages.size(), 1);
}

}  // namespace
}  // namespace voxlane::test
