// Hosts that call from many threads. ThreadSanitizer runs these too.

#include <functional>
#include <thread>

#include "cuda_host.hpp"
#include "host.hpp"

namespace voxlane::test {
namespace {

VOXLANE_C_SUITE(Threads);

using Work = std::function<void()>;
/// Does some work, with whatever a host puts around it.
using Host = std::function<void(const Work&)>;

void plainly(const Work& work) {
  work();
}

Host within(const HostCudaContext& cuda) {
  return [&cuda](const Work& work) {
    cuda.make_current();
    work();
    cuda.expect_current_and_sound();
  };
}

void call_each_on_a_new_thread(const std::string& device, const Host& host) {
  const Bytes frame = Bytes(37, 19, 1, 3).fill_with_noise(1);
  Floats smooth(37, 19, 1, 1);
  Floats processed(37, 19);
  Floats contrast(37, 19, 1, 2);
  const std::string settings = "threads=1 device=" + device;
  int context = 0, memory = 0, image = 0, result = 0, stream = 0;
  std::uint8_t* pinned = nullptr;
  for (const Work& work : std::vector<Work>{
           [&] { EXPECT_OK(voxlane_context_open, settings.c_str(), &context); },
           [&] { EXPECT_TRUE(is_ok(process(context, frame, "mean radius=1", processed))); },
           [&] { image = frame.upload(context); }, [&] { result = run(image, "mean radius=1"); },
           [&] { EXPECT_OK(voxlane_close, image); }, [&] { smooth.read(result); },
           [&] { EXPECT_OK(voxlane_pinned_open, context, frame.length, &memory, &pinned); },
           [&] { stream = open_stream(context, frame); },
           [&] {
             std::ranges::copy(frame.values, pinned);
             EXPECT_OK(voxlane_speckle_push, stream, pinned, frame.length, frame.type, frame.stride,
                       0);
           },
           [&] { EXPECT_TRUE(is_ok(pull(stream, contrast))); },
           [&] { EXPECT_OK(voxlane_close, stream); }, [&] { EXPECT_OK(voxlane_close, memory); },
           [&] { EXPECT_OK(voxlane_close_all); }}) {
    std::jthread(host, work).join();
    ASSERT_FALSE(testing::Test::HasFailure());
  }
  EXPECT_TRUE(processed.equals(mean_of(frame), rounding));
  EXPECT_TRUE(smooth.equals(mean_of(frame), rounding));
  EXPECT_TRUE(contrast.equals(contrast_of(frame), rounding));
}

/// Each has a thread that pushes and one that pulls, and frames of its own.
void run_eight_streams(int context, const Host& host) {
  constexpr int frames = 24;
  const auto frame_of = [](int stream, int number) {
    return Bytes(21 + stream, 9, 1, stream % 3).fill_with_noise(1 + stream * frames + number);
  };
  const auto produce = [&](int index, int stream) {
    for (int number = 0; number < frames; ++number) {
      ASSERT_TRUE(is_ok(push(stream, frame_of(index, number), 60'000)));
    }
  };
  const auto consume = [&](int index) {
    const int stream = open_stream(context, frame_of(index, 0), "window=3 when_behind=wait");
    std::jthread producer(host, [&] { produce(index, stream); });
    for (int expected = 0; expected < frames; ++expected) {
      Floats contrast(21 + index, 9, 1, index % 2);
      double number = -1;
      ASSERT_TRUE(is_ok(pull(stream, contrast, 60'000, &number)));
      EXPECT_EQ(number, expected);
      EXPECT_TRUE(contrast.equals(contrast_of(frame_of(index, expected), 3), rounding));
    }
    producer.join();
    EXPECT_OK(voxlane_close, stream);
  };
  std::array<std::jthread, 8> consumers;
  for (int index = 0; index < 8; ++index) {
    consumers[index] = std::jthread(host, [&, index] { consume(index); });
  }
}

TEST_P(Threads, EachCallComesOnAnother) {
  call_each_on_a_new_thread(GetParam(), plainly);
}

TEST_P(Threads, EightStreamsRunAtOnce) {
  run_eight_streams(context, plainly);
}

TEST_P(Threads, TheHostsOwnCudaContextStaysCurrent) {
  if (!HostCudaContext::is_possible()) GTEST_SKIP() << "no CUDA driver";
  const HostCudaContext cuda;
  run_eight_streams(context, within(cuda));
  call_each_on_a_new_thread(GetParam(), within(cuda));
}

TEST_P(Threads, ChangeAStreamThatHasTwoCamerasAndTwoReaders) {
  constexpr int frames_each = 60;
  const Bytes frame = Bytes(21, 9).fill_with_noise(3);
  const int stream = open_stream(context, frame, "window=3 backlog=2 when_behind=wait");
  const auto set_pixel_as_region = [&](int x) {
    EXPECT_OK(voxlane_speckle_set_regions, stream, std::array{x, 4, 1, 1}.data(), 4);
  };
  const auto undisturbed_flow = [&](int x) {
    const int other = open_stream(context, frame, "window=3");
    EXPECT_OK(voxlane_speckle_set_regions, other, std::array{x, 4, 1, 1}.data(), 4);
    EXPECT_TRUE(is_ok(push(other, frame)));
    double flow = 0;
    EXPECT_OK(voxlane_speckle_pull, other, nullptr, 0, 0, nullptr, 0, 0, nullptr, 0, 0, &flow, 1,
              60'000, nullptr);
    return flow;
  };
  const std::array undisturbed{undisturbed_flow(0), undisturbed_flow(20)};
  set_pixel_as_region(0);
  const auto camera = [&] {
    for (int i = 0; i < frames_each; ++i) ASSERT_TRUE(is_ok(push(stream, frame, 60'000)));
  };
  const auto reader = [&] {
    Floats flow(21, 9);
    double mean = 0;
    for (int i = 0; i < frames_each; ++i) {
      ASSERT_OK(voxlane_speckle_pull, stream, nullptr, 0, 0, flow.data(), flow.length, 0, nullptr,
                0, 0, &mean, 1, 60'000, nullptr);
      EXPECT_THAT(mean, testing::AnyOfArray(undisturbed));
      EXPECT_THAT(static_cast<float>(mean),
                  testing::AnyOf(testing::FloatEq(flow(0, 4)), testing::FloatEq(flow(20, 4))));
    }
  };
  {
    const std::array threads{std::jthread(camera), std::jthread(camera), std::jthread(reader),
                             std::jthread(reader)};
    for (int i = 0; i < frames_each; ++i) {
      set_pixel_as_region(i % 2 * 20);
      EXPECT_OK(voxlane_speckle_set_colour_range, stream, 0.0, 1.0 + i);
    }
  }
  double pulled = 0;
  EXPECT_OK(voxlane_speckle_counts, stream, nullptr, &pulled, nullptr, nullptr);
  EXPECT_EQ(pulled, 2 * frames_each);
}

TEST_P(Threads, ShareAnImageAndKeepTheirOwnErrors) {
  const Floats input = Floats(13, 7).fill_with_noise(2);
  const int image = input.upload(context);
  const auto work = [&](int index) {
    const std::string number = std::to_string(index);
    for (int round = 0; round < 25; ++round) {
      const int result = run(image, "add value=" + number);
      int none = 0;
      EXPECT_FAILS(VOXLANE_REFUSED, "'step" + number, voxlane_run, image, ("step" + number).c_str(),
                   &none);
      EXPECT_TRUE(Floats(13, 7).read(result).equals(
          [&](int x, int y, int) { return input(x, y) + index; }));
      EXPECT_OK(voxlane_close, result);
    }
  };
  std::array<std::jthread, 8> threads;
  for (int index = 0; index < 8; ++index) threads[index] = std::jthread(work, index);
}

}  // namespace
}  // namespace voxlane::test
