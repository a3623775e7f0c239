// Steps and kernels, on arrays and on images.

#include "host.hpp"

namespace voxlane::test {
namespace {

VOXLANE_C_SUITE(Images);

TEST_P(Images, ProcessMatchesALoopWithAnyPadding) {
  const int every_core = open_context("");
  for (const int padding : {0, 1, 2, 3}) {
    const auto input = Pixels<std::uint16_t>(37, 13, 5, padding % 2 * 3).fill_with_noise(1);
    Floats output(37, 13, 5, padding / 2 * 5);
    ASSERT_TRUE(is_ok(process(every_core, input, "mean radius=1", output)));
    EXPECT_TRUE(output.equals(mean_of(input), rounding));
  }
}

TEST_P(Images, ProcessRunsInTilesAndInPlace) {
  const int tight = open_context("memory=64K");
  for (const int padding : {0, 3}) {
    const Floats input = Floats(45, 31, 29, padding).fill_with_noise(2);
    Floats output(45, 31, 29, padding);
    ASSERT_TRUE(is_ok(process(tight, input, "mean radius=1", output)));
    EXPECT_TRUE(output.equals(mean_of(input), rounding));
    Floats both = input;
    ASSERT_TRUE(is_ok(process(tight, both, "mean radius=1", both)));
    EXPECT_EQ(both.values, output.values);
  }
}

TEST_P(Images, ProcessGivesTheSizeThatTheOutputLacks) {
  const Floats input = Floats(9, 7).fill([](int x, int y, int) { return 2 * x + 3 * y; });
  std::array<int, 4> size{};
  const auto into = [&](Floats& output) {
    return call(voxlane_process, context, input.data(), input.length, input.type, 0, 9, 7, 1,
                "gradient", output.data(), output.length, output.type, output.stride, &size[0],
                &size[1], &size[2], &size[3]);
  };
  Floats scalars(9 * 2, 1);
  EXPECT_TRUE(gave(into(scalars), VOXLANE_SHORT_BUFFER, "output needs 126 elements, and has 18"));
  EXPECT_THAT(size, testing::ElementsAre(9, 7, 1, 2));
  Floats vectors(9 * 2, 7, 1, 3);
  ASSERT_TRUE(is_ok(into(vectors)));
  EXPECT_EQ(vectors.at(4 * 2, 3), 2);
  EXPECT_EQ(vectors.at(4 * 2 + 1, 3), 3);
}

TEST_P(Images, EveryTypeComesBackAsItWent) {
  const auto check = [&]<class T>(T lowest) {
    const auto input = Pixels<T>(7, 5, 3, 2).fill([&](int x, int, int) { return lowest + x; });
    const int image = input.upload(context);
    int type = 0;
    ASSERT_OK(voxlane_image_info, image, &type, nullptr, nullptr, nullptr, nullptr);
    EXPECT_EQ(type, input.type);
    EXPECT_TRUE(Pixels<T>(7, 5, 3).read(image).equals(input));
    EXPECT_TRUE(Pixels<double>(7, 5, 3, 1).read(image).equals(input));
  };
  std::apply([&](auto... each) { (check(each), ...); },
             std::tuple(std::uint8_t{200}, std::int8_t{-100}, std::uint16_t{60000},
                        std::int16_t{-30000}, 4'000'000'000U, -2'000'000'000, 0.5F, 0.1));
}

TEST_P(Images, NoLongerNeedTheCallersArray) {
  for (const int where : {context, open_context("memory=16K")}) {
    for (const int padding : {0, 3}) {
      const Floats original = Floats(33, 21, 17, padding).fill_with_noise(3);
      Floats array = original;
      const int image = array.upload(where);
      array.fill_with_noise(4);
      EXPECT_TRUE(Floats(33, 21, 17).read(image).equals(original));
    }
  }
}

TEST_P(Images, StayOnTheDeviceBetweenCalls) {
  const Floats input = Floats(19, 11, 3).fill_with_noise(5);
  const int image = input.upload(context);
  const int smooth = run(image, "mean radius=1");
  const int sum = run(smooth, "add with=" + std::to_string(image));
  for (const int used : {image, smooth}) ASSERT_OK(voxlane_close, used);
  const auto expected = [&](int x, int y, int z) {
    return mean_of(input)(x, y, z) + input(x, y, z);
  };
  EXPECT_TRUE(Floats(19, 11, 3).read(sum).equals(expected, rounding));

  std::array<char, 32> device{};
  double uploaded = -1;
  double downloaded = -1;
  ASSERT_OK(voxlane_context_info, context, device.data(), 32, &uploaded, &downloaded);
  EXPECT_THAT(device.data(), testing::StartsWith(GetParam()));
  EXPECT_EQ(uploaded, GetParam() == "cpu" ? 0 : 4 * input.length);
  EXPECT_EQ(downloaded, uploaded);
}

TEST_P(Images, KeepTheirGeometryAndComponents) {
  const std::vector<double> geometry{0.5, 2, 3, -1, 4, 7, 0, 1, 0, -1, 0, 0, 0, 0, 1};
  const Floats input = Floats(5 * 3, 4, 2, 1).fill_with_noise(6);
  for (const int given : {0, 3, 6, 15}) {
    int image = 0;
    ASSERT_OK(voxlane_image_create, context, input.data(), input.length, input.type, input.stride,
              5, 4, 2, 3, geometry.data(), given, &image);
    std::vector<double> expected{1, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1};
    std::copy_n(geometry.begin(), given, expected.begin());
    std::vector<double> found(VOXLANE_GEOMETRY_LENGTH);
    ASSERT_OK(voxlane_image_geometry, image, found.data(), VOXLANE_GEOMETRY_LENGTH);
    EXPECT_EQ(found, expected);
    std::array<int, 4> size{};
    ASSERT_OK(voxlane_image_info, image, nullptr, &size[0], &size[1], &size[2], &size[3]);
    EXPECT_THAT(size, testing::ElementsAre(5, 4, 2, 3));
    EXPECT_TRUE(
        Floats(5, 4, 2).read(run(image, "component index=1")).equals([&](int x, int y, int z) {
          return input(3 * x + 1, y, z);
        }));
  }
}

TEST_P(Images, PassThroughPinnedMemory) {
  const Floats input = Floats(23, 9, 3).fill_with_noise(7);
  int memory = 0;
  float* pinned = nullptr;
  ASSERT_OK(voxlane_pinned_open, context, 4.0 * input.length, &memory, &pinned);
  std::ranges::copy(input.values, pinned);
  ASSERT_OK(voxlane_process, context, pinned, input.length, input.type, 0, 23, 9, 3,
            "mean radius=1", pinned, input.length, input.type, 0, nullptr, nullptr, nullptr,
            nullptr);
  Floats output(23, 9, 3);
  std::copy_n(pinned, input.length, output.data());
  EXPECT_TRUE(output.equals(mean_of(input), rounding));
}

TEST_P(Images, TakeTheCallersExpression) {
  const Floats a = Floats(13, 7).fill_with_noise(8);
  const Floats b = Floats(13, 7).fill_with_noise(9);
  const int result = run(a.upload(context), "expression formula=\"if(a > b, a * b, -b)\" with=" +
                                                std::to_string(b.upload(context)));
  EXPECT_TRUE(Floats(13, 7).read(result).equals(
      [&](int x, int y, int) { return a(x, y) > b(x, y) ? a(x, y) * b(x, y) : -b(x, y); }));
}

TEST_P(Images, TakeTheCallersKernelOnAGpu) {
  const Floats a = Floats(13, 7, 3).fill_with_noise(10);
  const Floats b = Floats(13, 7, 3).fill_with_noise(11);
  const int image = a.upload(context);
  const std::string settings = "radius=2,1,0 with=" + std::to_string(b.upload(context));
  const std::array parameters{3.0, 5.0};
  int result = 0;
  const auto run_returning = [&](const std::string& value) {
    const std::string source = "FUNCTION Real compute(Voxel v) { return " + value + "; }";
    return call(voxlane_run_kernel, image, source.c_str(), settings.c_str(), parameters.data(), 2,
                &result);
  };
  const char* const reason = GetParam() == "cpu" ? "needs a CUDA or OpenCL device" : "misspelt";
  EXPECT_TRUE(gave(run_returning("misspelt"), VOXLANE_REFUSED, reason));
  EXPECT_EQ(result, VOXLANE_NO_HANDLE);
  if (GetParam() == "cpu") return;
  ASSERT_TRUE(is_ok(run_returning("a_at(v, 2, -1, 0) * parameter(v, 1) + v.b")));
  EXPECT_TRUE(Floats(13, 7, 3).read(result).equals(
      [&](int x, int y, int z) { return a(x + 2, y - 1, z) * 5 + b(x, y, z); }));
}

}  // namespace
}  // namespace voxlane::test
