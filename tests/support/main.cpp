// Turns the list of cases into a test for each device.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "support/cases.hpp"
#include "support/guarded.hpp"
#include "support/on_every_device.hpp"
#include "support/streams.hpp"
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
  using Change = std::function<Image(const Image&)>;

  /// One way to run the case.
  struct Way {
    int threads = 0;
    bool fuses = true;
    Change before = std::identity();
    Change after = std::identity();
  };

  Volume compute(const Way& way) const {
    const auto runner = std::make_shared<GuardedRunner>(
        ContextOptions{.device = device_, .threads = way.threads}, way.fuses);
    const Context context = Runner::as_context(runner);
    const Image result = way.after(case_.work.run(way.before(case_.input.image()), context));
    Volume volume = Volume::of(result, context);
    runner->check_guards();
    return volume;
  }

  /// From a stream to a stream, in one of `parts` of the memory that input and output take, if
  /// that is enough.
  Volume compute_in_tiles(const Volume& whole, int64_t parts, bool in_order) const {
    const Image input = streamed(case_.input.image(), in_order);
    for (int64_t budget = (input.byte_count() + whole.image().byte_count()) / parts + 1;;) {
      const auto runner =
          std::make_shared<GuardedRunner>(ContextOptions{.device = device_, .memory = budget});
      const Context context = Runner::as_context(runner);
      try {
        const Image result = case_.work.run(input, context);
        const auto bytes = std::make_shared<Bytes>(streamed_bytes_of(result, context));
        runner->check_guards();
        EXPECT_LE(context.statistics().peak_bytes, budget);
        return Volume::of({{bytes, bytes->data()}, whole.type, result.geometry(), whole.components},
                          Context({.device = "cpu"}));
      } catch (const OutOfMemory& error) {
        // Well over the least, which would take thousands of tiles.
        budget = 3 * std::max(budget, bytes_named_in(error.what()));
      }
    }
  }

  void TestBody() override {
    const Volume expected = case_.reference(case_.input);
    const Volume whole = compute({});
    ASSERT_NO_FATAL_FAILURE(expect_same(whole, expected, case_.tolerance));
    {
      SCOPED_TRACE("a part computed alone, and unfused");
      const Box box = inner_box(whole.geometry.size);
      const Change part = [&](const Image& image) { return crop(image, {box.start, box.size}); };
      expect_same(compute({.fuses = false, .after = part}), part_of(whole, box), exact);
    }
    {
      SCOPED_TRACE("in tiles");
      expect_same(compute_in_tiles(whole, 1, true), whole, exact);
      expect_same(compute_in_tiles(whole, 5, false), whole, exact);
    }
    if (device_ == "cpu") check_on_the_cpu(expected, whole);
  }

  void check_on_the_cpu(const Volume& expected, const Volume& whole) const {
    {
      SCOPED_TRACE("one thread");
      expect_same(compute({.threads = 1}), whole, exact);
    }
    {
      // For a GPU each would be another kernel to compile; engine/fusion_test.cpp has those.
      SCOPED_TRACE("with steps fused into both ends");
      Way way{.before = [](const Image& image) { return clamp(image, {.upper = 90}); },
              .after = [&](const Image& image) { return image * 3 - whole.image(); }};
      const Volume fused = compute(way);
      way.fuses = false;
      expect_same(fused, compute(way), exact);
    }
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      SCOPED_TRACE(hwy::TargetName(target));
      hwy::SetSupportedTargetsForTest(target);
      expect_same(compute({}), expected, case_.tolerance);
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
      const bool is_emulated = !device.is_gpu && device.name != "cpu";
      if (is_emulated && each.name.find("extra") != std::string::npos) continue;
      // The caller's own kernels have no form for the CPU.
      if (device.name == "cpu" && each.name.find("run_kernel") != std::string::npos) continue;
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
