#pragma once

// What a program that calls the C library needs, and references in plain loops.

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <tuple>
#include <vector>

extern "C" {
#include "voxlane/voxlane.h"
}

namespace voxlane::test {

using testing::HasSubstr;

struct Outcome {
  int status;
  std::string error;
};

/// Adds the last two arguments.
template <class Function, class... Arguments>
Outcome call(Function function, Arguments... arguments) {
  std::array<char, 4096> error{'?'};
  const int status = function(arguments..., error.data(), static_cast<int>(error.size()));
  return {status, error.data()};
}

inline testing::AssertionResult gave(const Outcome& outcome, int status, const std::string& text) {
  if (outcome.status == status && outcome.error.empty() == (status == VOXLANE_OK) &&
      outcome.error.find(text) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << outcome.status << ": " << outcome.error;
}

#define EXPECT_FAILS(status, text, ...) EXPECT_TRUE(gave(call(__VA_ARGS__), status, text))
#define EXPECT_OK(...) EXPECT_TRUE(gave(call(__VA_ARGS__), VOXLANE_OK, ""))
#define ASSERT_OK(...) ASSERT_TRUE(gave(call(__VA_ARGS__), VOXLANE_OK, ""))

/// Gives `context` on the device in the test's name, and closes everything afterwards.
class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    std::array<char, 16384> devices{};
    ASSERT_OK(voxlane_devices, devices.data(), static_cast<int>(devices.size()));
    const std::string name = GetParam() == "cpu" ? "cpu" : GetParam() + ":0";
    if (std::string(devices.data()).find(name + "\tavailable") == std::string::npos) {
      GTEST_SKIP() << "no " << GetParam() << " device";
    }
    context = open_context();
  }

  void TearDown() override { EXPECT_OK(voxlane_close_all); }

  /// With more threads, ThreadSanitizer reports false races in a oneTBB that was built without it.
  static int open_context(const std::string& settings = "threads=1") {
    int opened = 0;
    EXPECT_OK(voxlane_context_open, ("device=" + GetParam() + ' ' + settings).c_str(), &opened);
    return opened;
  }

  int context = 0;
};

#define VOXLANE_C_SUITE(Suite)                                                \
  class Suite : public OnDevice {};                                           \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "opencl", "cuda"), \
                           [](const auto& each) { return each.param; })

template <class T>
constexpr int type_code = std::is_same_v<T, std::uint8_t>    ? VOXLANE_UINT8
                          : std::is_same_v<T, std::int8_t>   ? VOXLANE_INT8
                          : std::is_same_v<T, std::uint16_t> ? VOXLANE_UINT16
                          : std::is_same_v<T, std::int16_t>  ? VOXLANE_INT16
                          : std::is_same_v<T, std::uint32_t> ? VOXLANE_UINT32
                          : std::is_same_v<T, std::int32_t>  ? VOXLANE_INT32
                          : std::is_same_v<T, float>         ? VOXLANE_FLOAT32
                                                             : VOXLANE_FLOAT64;

/// A caller's array, with padding after each row but the last.
template <class T>
struct Pixels {
  static constexpr T filler = 123;
  static constexpr int type = type_code<T>;

  Pixels(int columns, int rows, int slices = 1, int padding = 0)
      : width(columns),
        height(rows),
        depth(slices),
        stride(columns + padding),
        length(stride * height * depth - padding),
        values(length, filler) {}

  T* data() { return values.data(); }
  const T* data() const { return values.data(); }
  T& at(int x, int y, int z = 0) { return values.at((z * height + y) * stride + x); }

  /// The edge repeats.
  double operator()(int x, int y, int z = 0) const {
    const int row = std::clamp(z, 0, depth - 1) * height + std::clamp(y, 0, height - 1);
    return values.at(row * stride + std::clamp(x, 0, width - 1));
  }

  template <class Function>
  Pixels& fill(const Function& function) {
    for (int i = 0; i < length; ++i) {
      const int row = i / stride;
      if (i % stride >= width) continue;
      values[i] = static_cast<T>(function(i % stride, row % height, row / height));
    }
    return *this;
  }

  Pixels& fill_with_noise(unsigned seed) {
    std::minstd_rand random(seed);
    return fill([&](int, int, int) { return 1 + random() % 100; });
  }

  /// Whether the padding is untouched, and each value within `tolerance` of its own size.
  template <class Function>
  testing::AssertionResult equals(const Function& function, double tolerance = 0) const {
    for (int i = 0; i < length; ++i) {
      const int row = i / stride;
      const bool is_padding = i % stride >= width;
      const double expected =
          is_padding ? filler : function(i % stride, row % height, row / height);
      if (std::abs(values[i] - expected) <= tolerance * std::abs(expected)) continue;
      return testing::AssertionFailure()
             << +values[i] << " for " << expected << " at " << i % stride << " in row " << row;
    }
    return testing::AssertionSuccess();
  }

  int upload(int context, const std::vector<double>& geometry = {}) const {
    int image = 0;
    EXPECT_OK(voxlane_image_create, context, data(), length, type, stride, width, height, depth, 1,
              geometry.data(), static_cast<int>(geometry.size()), &image);
    return image;
  }

  Pixels& read(int image) {
    EXPECT_OK(voxlane_image_read, image, data(), length, type, stride);
    return *this;
  }

  int width, height, depth, stride, length;
  std::vector<T> values;
};

using Bytes = Pixels<std::uint8_t>;
using Floats = Pixels<float>;

/// Of float32 filters, as in the other suites.
constexpr double rounding = 2e-6;

template <class T, class U>
Outcome process(int context, const Pixels<T>& input, const char* steps, Pixels<U>& output) {
  return call(voxlane_process, context, input.data(), input.length, input.type, input.stride,
              input.width, input.height, input.depth, steps, output.data(), output.length,
              output.type, output.stride, nullptr, nullptr, nullptr, nullptr);
}

inline int run(int image, const std::string& steps) {
  int result = 0;
  EXPECT_OK(voxlane_run, image, steps.c_str(), &result);
  return result;
}

template <class T>
int open_stream(int context, const Pixels<T>& like, const std::string& settings = "") {
  int stream = 0;
  EXPECT_OK(voxlane_speckle_open, context, like.type, like.width, like.height, settings.c_str(),
            &stream);
  return stream;
}

template <class T>
Outcome push(int stream, const Pixels<T>& frame, int timeout_ms = VOXLANE_FOREVER) {
  return call(voxlane_speckle_push, stream, frame.data(), frame.length, frame.type, frame.stride,
              timeout_ms);
}

inline Outcome pull(int stream, Floats& contrast, int timeout_ms = VOXLANE_FOREVER,
                    double* number = nullptr) {
  return call(voxlane_speckle_pull, stream, contrast.data(), contrast.length, contrast.stride,
              nullptr, 0, 0, nullptr, 0, 0, nullptr, 0, timeout_ms, number);
}

using Picture = Pixels<std::uint32_t>;

inline int open_renderer(int image, const std::string& settings = "") {
  int renderer = 0;
  EXPECT_OK(voxlane_renderer_open, image, settings.c_str(), &renderer);
  return renderer;
}

inline Outcome draw(int renderer, const std::string& settings, Picture& picture,
                    const std::vector<double>& opacity = {},
                    const std::vector<double>& colours = {}) {
  return call(voxlane_render, renderer, settings.c_str(), opacity.data(),
              static_cast<int>(opacity.size()), colours.data(), static_cast<int>(colours.size()),
              picture.data(), picture.length, picture.stride, picture.width, picture.height);
}

inline testing::AssertionResult is_ok(const Outcome& outcome) {
  return gave(outcome, VOXLANE_OK, "");
}

/// `mean radius=1`.
template <class T>
auto mean_of(const Pixels<T>& image) {
  return [&image](int x, int y, int z) {
    double sum = 0;
    for (int i = 0; i < 27; ++i) sum += image(x + i % 3 - 1, y + i / 3 % 3 - 1, z + i / 9 - 1);
    return sum / 27;
  };
}

/// The sample standard deviation over the mean.
template <class T>
auto contrast_of(const Pixels<T>& frame, int window = 7, double dark = 0) {
  return [&frame, window, dark](int x, int y, int /*z*/) {
    const int count = window * window;
    const auto value = [&](int i) {
      return frame(x + i % window - window / 2, y + i / window - window / 2) - dark;
    };
    double mean = 0;
    double variance = 0;
    for (int i = 0; i < count; ++i) mean += value(i) / count;
    for (int i = 0; i < count; ++i) variance += std::pow(value(i) - mean, 2) / (count - 1);
    return std::sqrt(variance) / mean;
  };
}

}  // namespace voxlane::test
