// Mistakes that a caller can make, and the text that the library gives.

#include <climits>

#include <locale>

#include "host.hpp"

namespace voxlane::test {
namespace {

VOXLANE_C_SUITE(Mistakes);

TEST_P(Mistakes, AHandleIsCheckedAndNeverReused) {
  Floats pixels(3, 2);
  const int image = pixels.upload(context);
  int result = 0;
  EXPECT_TRUE(gave(push(image, pixels), VOXLANE_WRONG_KIND, "is an image, not a speckle stream"));
  EXPECT_FAILS(VOXLANE_WRONG_KIND, "is a context, not an image", voxlane_run, 0, "", &result);
  EXPECT_FAILS(VOXLANE_WRONG_KIND, "not a transform", voxlane_run, image,
               ("resample transform=" + std::to_string(image)).c_str(), &result);
  EXPECT_FAILS(VOXLANE_REFUSED, "reads no files", voxlane_run, image, "add with=a.nii", &result);
  ASSERT_OK(voxlane_close, image);

  const int next = pixels.upload(context);
  const std::string stale = std::to_string(image);
  EXPECT_GT(next, image);
  EXPECT_FAILS(VOXLANE_STALE_HANDLE, "has been closed", voxlane_close, image);
  EXPECT_FAILS(VOXLANE_STALE_HANDLE, "has been closed", voxlane_cancel, image);
  EXPECT_FAILS(VOXLANE_STALE_HANDLE, stale, voxlane_run, next, ("add with=" + stale).c_str(),
               &result);
  EXPECT_FAILS(VOXLANE_STALE_HANDLE, stale, voxlane_speckle_open, context, VOXLANE_UINT8, 3, 2,
               ("dark=" + stale).c_str(), &result);
  for (const int never : {VOXLANE_NO_HANDLE, INT_MIN, INT_MAX}) {
    EXPECT_FAILS(VOXLANE_STALE_HANDLE, "never opened", voxlane_run, never, "", &result);
  }
  ASSERT_OK(voxlane_close_all);
  EXPECT_FAILS(VOXLANE_STALE_HANDLE, "has been closed", voxlane_run, next, "", &result);
  EXPECT_GT(open_context(), next);
}

TEST_P(Mistakes, WhatWasMadeInAContextOutlivesIt) {
  const Floats input = Floats(5, 3).fill_with_noise(1);
  const int image = input.upload(context);
  ASSERT_OK(voxlane_close, context);
  EXPECT_TRUE(Floats(5, 3).read(image).equals(input));
  ASSERT_OK(voxlane_close, VOXLANE_DEFAULT_CONTEXT);
  EXPECT_TRUE(Floats(5, 3).read(input.upload(VOXLANE_DEFAULT_CONTEXT)).equals(input));
}

TEST_P(Mistakes, ANullPointerIsNamed) {
  const Bytes pixels(8, 8);
  const int image = pixels.upload(context);
  const int stream = open_stream(context, pixels);
  int made = 0;
  constexpr int null = VOXLANE_NULL_POINTER;
  EXPECT_FAILS(null, "text", voxlane_devices, nullptr, 1 << 20);
  EXPECT_FAILS(null, "name", voxlane_operations, nullptr, nullptr, 0);
  EXPECT_FAILS(null, "settings", voxlane_context_open, nullptr, &made);
  EXPECT_FAILS(null, "context", voxlane_context_open, "", nullptr);
  EXPECT_FAILS(null, "address", voxlane_pinned_open, context, 8.0, &made, nullptr);
  EXPECT_FAILS(null, "voxels", voxlane_image_create, context, nullptr, 64, pixels.type, 0, 8, 8, 1,
               1, nullptr, 0, &made);
  EXPECT_FAILS(null, "voxels", voxlane_image_read, image, nullptr, 64, pixels.type, 0);
  EXPECT_FAILS(null, "geometry", voxlane_image_geometry, image, nullptr, 15);
  EXPECT_FAILS(null, "steps", voxlane_run, image, nullptr, &made);
  EXPECT_FAILS(null, "result", voxlane_run, image, "", nullptr);
  EXPECT_FAILS(null, "source", voxlane_run_kernel, image, nullptr, "", nullptr, 0, &made);
  EXPECT_FAILS(null, "parameters", voxlane_run_kernel, image, "", "", nullptr, 1, &made);
  EXPECT_FAILS(null, "matrix", voxlane_transform_create, nullptr, 12, &made);
  EXPECT_FAILS(null, "frame", voxlane_speckle_push, stream, nullptr, 64, pixels.type, 0, 0);
  EXPECT_FAILS(null, "flow", voxlane_speckle_pull, stream, nullptr, 0, 0, nullptr, 64, 0, nullptr,
               0, 0, nullptr, 0, 0, nullptr);
  EXPECT_FAILS(null, "regions", voxlane_speckle_set_regions, stream, nullptr, 4);
  EXPECT_FAILS(null, "colours", voxlane_speckle_palette, nullptr, 256);
}

TEST_P(Mistakes, SizesAreCheckedWithoutOverflow) {
  Floats pixels(8, 8);
  const auto create = [&](int length, int stride, int width, int height, int depth,
                          int components) {
    int image = 0;
    return call(voxlane_image_create, context, pixels.data(), length, pixels.type, stride, width,
                height, depth, components, nullptr, 0, &image);
  };
  constexpr int is_short = VOXLANE_SHORT_BUFFER;
  EXPECT_TRUE(is_ok(create(63, 8, 7, 8, 1, 1)));
  EXPECT_TRUE(gave(create(62, 8, 7, 8, 1, 1), is_short, "voxels needs 63 elements, and has 62"));
  EXPECT_TRUE(gave(create(64, 0, 65536, 65536, 1, 1), is_short, "4294967296"));
  EXPECT_TRUE(gave(create(64, 0, 1 << 16, 1 << 24, 1 << 24, 1), is_short, "needs"));
  EXPECT_TRUE(gave(create(64, 0, INT_MAX, INT_MAX, INT_MAX, INT_MAX), is_short, "needs"));
  EXPECT_TRUE(gave(create(64, INT_MAX, 2, 3, 1, 1), is_short, "4294967296"));
  EXPECT_TRUE(gave(create(64, 7, 8, 8, 1, 1), VOXLANE_REFUSED, "stride cannot be 7"));
  EXPECT_TRUE(gave(create(64, -8, 8, 8, 1, 1), VOXLANE_REFUSED, "stride cannot be -8"));
  EXPECT_TRUE(gave(create(64, 0, -8, -8, 1, 1), VOXLANE_REFUSED, "at least 1"));
  EXPECT_TRUE(gave(create(64, 0, 8, 8, 1, 0), VOXLANE_REFUSED, "at least 1"));
  EXPECT_TRUE(gave(create(-1, 0, 8, 8, 1, 1), VOXLANE_REFUSED, "negative"));

  const int image = pixels.upload(context);
  int made = 0;
  std::array<double, 15> numbers{1, 1, 1};
  EXPECT_FAILS(is_short, "64", voxlane_image_read, image, pixels.data(), 63, pixels.type, 0);
  EXPECT_FAILS(is_short, "15", voxlane_image_geometry, image, numbers.data(), 14);
  EXPECT_FAILS(is_short, "12", voxlane_transform_create, numbers.data(), 11, &made);
  EXPECT_FAILS(VOXLANE_REFUSED, "not 0", voxlane_image_read, image, pixels.data(), 64, 0, 0);
  EXPECT_FAILS(VOXLANE_REFUSED, "not 9", voxlane_image_read, image, pixels.data(), 64, 9, 0);
  EXPECT_FAILS(VOXLANE_REFUSED, "aligned", voxlane_image_read, image,
               reinterpret_cast<char*>(pixels.data()) + 1, 64, pixels.type, 0);
  EXPECT_FAILS(VOXLANE_REFUSED, "0, 3, 6 or 15", voxlane_image_create, context, pixels.data(), 64,
               pixels.type, 0, 8, 8, 1, 1, numbers.data(), 4, &made);
}

TEST_P(Mistakes, AShortPullLosesNoMap) {
  const Bytes frame = Bytes(9, 8).fill_with_noise(2);
  const int stream = open_stream(context, frame);
  const std::array regions{0, 0, 2, 2, 3, 3, 2, 2};
  EXPECT_FAILS(VOXLANE_REFUSED, "not 7", voxlane_speckle_set_regions, stream, regions.data(), 7);
  ASSERT_OK(voxlane_speckle_set_regions, stream, regions.data(), 8);
  EXPECT_TRUE(gave(push(stream, Bytes(9, 7)), VOXLANE_SHORT_BUFFER, "frame needs 72"));
  EXPECT_TRUE(gave(push(stream, Floats(9, 8)), VOXLANE_REFUSED, "must be uint8, not float32"));
  ASSERT_TRUE(is_ok(push(stream, frame)));
  Floats contrast(9, 7);
  EXPECT_TRUE(gave(pull(stream, contrast), VOXLANE_SHORT_BUFFER, "contrast needs 72"));
  double flow = 0;
  EXPECT_FAILS(VOXLANE_SHORT_BUFFER, "region_flow needs 2", voxlane_speckle_pull, stream, nullptr,
               0, 0, nullptr, 0, 0, nullptr, 0, 0, &flow, 1, 0, nullptr);
  contrast = Floats(9, 8);
  ASSERT_TRUE(is_ok(pull(stream, contrast)));
  EXPECT_TRUE(contrast.equals(contrast_of(frame), rounding));
}

TEST_P(Mistakes, TheNextCallWorksAfterALackOfMemory) {
  int memory = 0;
  void* address = &memory;
  EXPECT_FAILS(VOXLANE_REFUSED, "whole", voxlane_pinned_open, context, 1.5, &memory, &address);
  EXPECT_EQ(address, nullptr);
  const Floats input = Floats(40, 40, 40, 1).fill_with_noise(3);
  Floats output = input;
  EXPECT_TRUE(gave(process(open_context("memory=16"), input, "mean radius=1", output),
                   VOXLANE_OUT_OF_MEMORY, "bytes"));
  ASSERT_TRUE(is_ok(process(context, input, "mean radius=1", output)));
  EXPECT_TRUE(output.equals(mean_of(input), rounding));
}

TEST(Text, NamesAWrongSetting) {
  for (const auto& [settings, reason] : std::vector<std::pair<const char*, const char*>>{
           {"devise=cpu", "'devise' is not one of device, memory, threads"},
           {"device=abacus", "unknown device"},
           {"device=", "missing"},
           {"device cpu", "write key=value"},
           {"threads=1 threads=2", "twice"},
           {"threads=1.5", "not a whole number"},
           {"threads=99999999999", "out of range"},
           {"memory=1,5G", "decimals take a point"},
           {"memory=nan", "out of range"},
           {"memory=", "not a number"}}) {
    int context = 0;
    EXPECT_FAILS(VOXLANE_REFUSED, reason, voxlane_context_open, settings, &context);
    EXPECT_EQ(context, VOXLANE_NO_HANDLE);
  }
}

TEST(Text, ReadsTheSameHoweverAnEditorSavedItAndInAnyLocale) {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new German));
  int context = 0;
  EXPECT_OK(voxlane_context_open, "\xEF\xBB\xBF# lab\r\n\r\ndevice=cpu\tmemory=1.500K\r\n",
            &context);
  float voxel = 2;
  EXPECT_OK(voxlane_process, context, &voxel, 1, VOXLANE_FLOAT32, 0, 1, 1, 1,
            "add value=1.250\r\nexpression formula=a*0.5\r\n", &voxel, 1, VOXLANE_FLOAT32, 0,
            nullptr, nullptr, nullptr, nullptr);
  std::locale::global(before);
  EXPECT_EQ(voxel, 1.625);
  EXPECT_OK(voxlane_close, context);
}

TEST(Text, IsCutBetweenCharactersAndNeedsNoBuffer) {
  const auto refuse = [](char* error, int size) {
    int context = 0;
    return voxlane_context_open("µm", &context, error, size);
  };
  const std::string whole = "settings: µm";
  for (int size = 1; size < 14; ++size) {
    std::string error(20, '?');
    EXPECT_EQ(refuse(error.data(), size), VOXLANE_REFUSED);
    EXPECT_EQ(error.c_str(), whole.substr(0, size == 12 ? 10 : size - 1));
    EXPECT_EQ(error[size], '?');
  }
  char untouched = '?';
  for (const int size : {0, -1}) EXPECT_EQ(refuse(&untouched, size), VOXLANE_REFUSED);
  EXPECT_EQ(untouched, '?');
  EXPECT_EQ(refuse(nullptr, 100), VOXLANE_REFUSED);
}

TEST(Text, DescribesTheOperations) {
  std::vector<char> text(1 << 15);
  ASSERT_OK(voxlane_operations, "", text.data(), 1 << 15);
  EXPECT_THAT(text.data(), HasSubstr("\nspeckle_contrast\t"));
  ASSERT_OK(voxlane_operations, "subtract", text.data(), 1 << 15);
  EXPECT_THAT(text.data(), HasSubstr("with=handle"));
  const int needed = static_cast<int>(std::string(text.data()).size()) + 1;
  EXPECT_OK(voxlane_operations, "subtract", text.data(), needed);
  EXPECT_FAILS(VOXLANE_SHORT_BUFFER, std::to_string(needed), voxlane_operations, "subtract",
               text.data(), needed - 1);
  EXPECT_FAILS(VOXLANE_REFUSED, "did you mean 'gaussian'", voxlane_operations, "gausian",
               text.data(), needed);
}

}  // namespace
}  // namespace voxlane::test
