// Turns the list of cases into a test for each device.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "support/cases.hpp"
#include "support/guarded.hpp"
#include "support/on_every_device.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

/// A box that starts at an odd place and stops short of the far edges, where the image allows.
Box inner_box(const Index& size) {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    box.start[axis] = size[axis] / 3;
    box.size[axis] = std::max<int64_t>(size[axis] / 2, 1);
  }
  return box;
}

Volume part_of(const Volume& whole, const Box& box) {
  Volume part{whole.geometry, whole.type, whole.components, {}};
  part.geometry.size = box.size;
  part.geometry.origin = whole.geometry.point_at(box.start);
  part.values.resize(box.count() * whole.components);
  part.each([&](const Index& voxel, int component) {
    part.at(voxel, component) = whole.at(
        {voxel[0] + box.start[0], voxel[1] + box.start[1], voxel[2] + box.start[2]}, component);
  });
  return part;
}

class CaseTest : public testing::Test {
 public:
  CaseTest(const Case& test_case, std::string device)
      : case_(test_case), device_(std::move(device)) {}

 private:
  Volume compute(int threads, const std::optional<Box>& box = {}) const {
    const auto runner = std::make_shared<GuardedRunner>(device_, threads);
    const Context context = Runner::as_context(runner);
    Image result = case_.work.run(case_.input.image(), context);
    if (box) result = crop(result, {box->start, box->size});
    Volume volume = Volume::of(result, context);
    runner->check_guards();
    return volume;
  }

  void TestBody() override {
    const Volume expected = case_.reference(case_.input);
    const Volume whole = compute(0);
    ASSERT_NO_FATAL_FAILURE(expect_same(whole, expected, case_.tolerance));
    {
      SCOPED_TRACE("a part computed alone");
      const Box box = inner_box(whole.geometry.size);
      expect_same(compute(0, box), part_of(whole, box), exact);
    }
    if (device_ != "cpu") return;
    {
      SCOPED_TRACE("one thread");
      expect_same(compute(1), whole, exact);
    }
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      SCOPED_TRACE(hwy::TargetName(target));
      hwy::SetSupportedTargetsForTest(target);
      expect_same(compute(0), expected, case_.tolerance);
    }
  }

  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  const Case& case_;
  std::string device_;
};

class MissingDevice : public testing::Test {
 public:
  explicit MissingDevice(std::string reason) : reason_(std::move(reason)) {}

 private:
  void TestBody() override { GTEST_SKIP() << reason_; }

  std::string reason_;
};

void add_test(const std::string& device, const std::string& name,
              std::function<testing::Test*()> make) {
  testing::RegisterTest(test_name_of(device).c_str(), name.c_str(), nullptr, nullptr, __FILE__,
                        __LINE__, std::move(make));
}

void register_cases() {
  for (const DeviceInfo& device : devices()) {
    if (!device.available) {
      add_test(device.name, "every_case", [=] { return new MissingDevice(device.description); });
      continue;
    }
    for (const Case& each : all_cases()) {
      add_test(device.name, each.name, [&each, device] { return new CaseTest(each, device.name); });
    }
  }
}

}  // namespace
}  // namespace voxlane::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  voxlane::test::register_cases();
  return RUN_ALL_TESTS();
}
