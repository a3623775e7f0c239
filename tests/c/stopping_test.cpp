// Cancelling and closing under calls that are under way. ThreadSanitizer runs these too.

#include <chrono>
#include <functional>
#include <future>
#include <latch>
#include <thread>

#include "host.hpp"

namespace voxlane::test {
namespace {

using namespace std::chrono_literals;

VOXLANE_C_SUITE(Stopping);

struct Stop {
  const char* name;
  bool closes;
  std::function<int(int context, int handle)> make;
};

std::vector<Stop> ways_to_stop() {
  return {{"cancel", false, [](int, int handle) { return voxlane_cancel(handle, nullptr, 0); }},
          {"context", false, [](int context, int) { return voxlane_cancel(context, nullptr, 0); }},
          {"cancel_all", false, [](int, int) { return voxlane_cancel_all(nullptr, 0); }},
          {"abort", false, [](int, int) { return voxlane_abort(nullptr); }},
          {"close", true, [](int, int handle) { return voxlane_close(handle, nullptr, 0); }},
          {"close_all", true, [](int, int) { return voxlane_close_all(nullptr, 0); }}};
}

/// Starts a call on another thread, and gives it time to get under way.
std::future<Outcome> under_way(const std::function<Outcome()>& slow_call) {
  const auto started = std::make_shared<std::latch>(1);
  auto outcome = std::async(std::launch::async, [=] {
    started->count_down();
    return slow_call();
  });
  started->wait();
  EXPECT_EQ(outcome.wait_for(250ms), std::future_status::timeout);
  return outcome;
}

void expect_stopped(const Stop& stop, int context, int handle, std::future<Outcome> outcome) {
  SCOPED_TRACE(stop.name);
  EXPECT_EQ(stop.make(context, handle), VOXLANE_OK);
  EXPECT_EQ(outcome.wait_for(10s), std::future_status::ready);
  EXPECT_TRUE(gave(outcome.get(), VOXLANE_CANCELLED, "cancelled"));
}

TEST_P(Stopping, WakesABlockedPullAndABlockedPush) {
  const Bytes frame = Bytes(21, 9).fill_with_noise(1);
  Floats contrast(21, 9);
  for (const Stop& stop : ways_to_stop()) {
    for (const bool is_full : {false, true}) {
      context = open_context();
      const int stream = open_stream(context, frame, "backlog=1 when_behind=wait");
      if (is_full) {
        ASSERT_TRUE(is_ok(push(stream, frame)));
      }
      expect_stopped(stop, context, stream, under_way([&] {
                       return is_full ? push(stream, frame, 30'000)
                                      : pull(stream, contrast, 30'000);
                     }));
      if (stop.closes) {
        EXPECT_TRUE(gave(pull(stream, contrast), VOXLANE_STALE_HANDLE, "closed"));
        continue;
      }
      EXPECT_EQ(push(stream, frame, 0).status, is_full ? VOXLANE_TIMED_OUT : VOXLANE_OK);
      ASSERT_TRUE(is_ok(pull(stream, contrast)));
      EXPECT_TRUE(contrast.equals(contrast_of(frame), rounding));
    }
  }
}

TEST_P(Stopping, LeavesOtherHandlesAlone) {
  const Bytes frame = Bytes(21, 9).fill_with_noise(2);
  Floats contrast(21, 9);
  const int stream = open_stream(context, frame);
  const int neighbour = open_stream(context, frame);
  auto outcome = under_way([&] { return pull(stream, contrast); });
  EXPECT_OK(voxlane_cancel, neighbour);
  EXPECT_OK(voxlane_cancel, open_context());
  EXPECT_OK(voxlane_close, neighbour);
  EXPECT_TRUE(is_ok(push(stream, frame)));
  EXPECT_TRUE(is_ok(outcome.get()));
}

TEST_P(Stopping, EndsALongRun) {
  // An image on which a step takes 30 ms on this device, so that a thousand take half a minute.
  const std::string step = "bilateral sigma=8 ";
  const auto time_of_step = [&](int image) {
    const auto start = std::chrono::steady_clock::now();
    EXPECT_OK(voxlane_close, run(image, step));
    return std::chrono::steady_clock::now() - start;
  };
  Floats input(41, 3);
  for (;; input = Floats(input.width * 3 / 2, input.height * 3 / 2)) {
    const int image = input.upload(context);
    if (std::min({time_of_step(image), time_of_step(image), time_of_step(image)}) > 30ms) break;
    ASSERT_OK(voxlane_close, image);
    ASSERT_FALSE(HasFailure());
  }
  std::string steps;
  for (int i = 0; i < 1000; ++i) steps += step;

  for (const Stop& stop : ways_to_stop()) {
    context = open_context();
    const int image = input.upload(context);
    int result = 0;
    expect_stopped(stop, context, image,
                   under_way([&] { return call(voxlane_run, image, steps.c_str(), &result); }));
    EXPECT_EQ(result, VOXLANE_NO_HANDLE);
    EXPECT_EQ(call(voxlane_run, image, "", &result).status,
              stop.closes ? VOXLANE_STALE_HANDLE : VOXLANE_OK);
  }
  context = open_context();
  Floats output = input;
  expect_stopped(ways_to_stop()[0], context, context,
                 under_way([&] { return process(context, input, steps.c_str(), output); }));
}

TEST_P(Stopping, EndsPicturesThatAreUnderWayOrWaiting) {
  const Bytes fog = Bytes(48, 48, 48).fill_with_noise(4);
  int slow_side = 16;
  for (const Stop& stop : ways_to_stop()) {
    SCOPED_TRACE(stop.name);
    context = open_context();
    const int renderer = open_renderer(fog.upload(context));
    const auto draw_fog = [&](int side) {
      Picture picture(side, side);
      return draw(renderer, "step=0.1", picture, {0, 0.001}, {0, 1, 1, 1});
    };
    ASSERT_TRUE(is_ok(draw_fog(4)));
    for (; slow_side < 1024; slow_side *= 2) {
      const auto start = std::chrono::steady_clock::now();
      draw_fog(slow_side);
      if (std::chrono::steady_clock::now() - start > 30ms) break;
    }
    // A stop may fall between two pictures, and is then made again.
    const auto draw_until_stopped = [&] {
      Outcome outcome = draw_fog(slow_side);
      while (outcome.status == VOXLANE_OK) outcome = draw_fog(slow_side);
      return outcome;
    };
    std::array outcomes{under_way(draw_until_stopped), under_way(draw_until_stopped)};
    for (std::future<Outcome>& outcome : outcomes) {
      while (outcome.wait_for(10ms) != std::future_status::ready) stop.make(context, renderer);
      const int status = outcome.get().status;
      EXPECT_TRUE(status == VOXLANE_CANCELLED || (stop.closes && status == VOXLANE_STALE_HANDLE));
    }
    EXPECT_EQ(draw_fog(4).status, stop.closes ? VOXLANE_STALE_HANDLE : VOXLANE_OK);
  }
}

TEST_P(Stopping, CloseAllIsSafeUnderStreamsThatUsePinnedMemory) {
  const Bytes frame = Bytes(101, 67).fill_with_noise(3);
  for (int round = 0; round < 10; ++round) {
    context = open_context();
    const int stream = open_stream(context, frame);
    int memory = 0;
    float* flow = nullptr;
    ASSERT_OK(voxlane_pinned_open, context, 4.0 * frame.length, &memory, &flow);
    std::latch running(2);
    const auto repeat = [&](const std::function<Outcome()>& each) {
      Outcome outcome = each();
      running.count_down();
      while (outcome.status == VOXLANE_OK) outcome = each();
      EXPECT_THAT(outcome.status, testing::AnyOf(VOXLANE_CANCELLED, VOXLANE_STALE_HANDLE));
    };
    const std::jthread camera(repeat, [&] { return push(stream, frame); });
    const std::jthread display(repeat, [&] {
      return call(voxlane_speckle_pull, stream, nullptr, 0, 0, flow, frame.length, 0, nullptr, 0, 0,
                  nullptr, 0, VOXLANE_FOREVER, nullptr);
    });
    running.wait();
    std::this_thread::sleep_for(round * 300us);
    EXPECT_OK(voxlane_close_all);
  }
}

}  // namespace
}  // namespace voxlane::test
