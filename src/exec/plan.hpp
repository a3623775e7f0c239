#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "exec/stage.hpp"

namespace voxlane {

/// Who takes the results.
enum class Delivery : std::uint8_t {
  kept,            ///< new images, on the device if they fit
  memory,          ///< the caller's memory, which the CPU can compute into
  interleaved,     ///< the caller's memory, with components side by side
  over_the_input,  ///< either, where no voxel may be written before all are read
  stream,
};

struct Request {
  std::span<const Node* const> outputs;
  Delivery delivery = Delivery::kept;
  /// 0 for what the device has free.
  int64_t budget = 0;
  /// The tests compare runs with and without.
  bool fuses = true;
  /// Where a tiled form may look at voxels.
  const Context* context = nullptr;
  /// What loops have made, and the bytes that they hold on the device besides `budget`.
  const StandIns* loop_results = nullptr;
  int64_t held_bytes = 0;
  /// Called while a long graph is cut. It may throw Cancelled.
  std::function<void()> poll = [] {};
};

/// What an evaluation will do, as plain data.
struct Plan {
  Graph graph;
  std::vector<Stage> stages{};
  /// Whether the last stage's result goes to the caller, and is not kept.
  bool delivers = false;
  /// The most that is on the device at once, and the most that was allowed; 0 if nobody asked.
  int64_t peak_bytes = 0;
  int64_t budget = 0;

  double seconds() const;
  /// Between the device and all other places.
  int64_t moved_bytes() const;
  /// Whether it keeps an image anywhere but on the device.
  bool spills() const;
};

/// Throws OutOfMemory, with the bytes that would do, if no plan fits.
Plan make_plan(const Request& request, Device& device);

/// The plan, for people.
std::string describe(const Plan& plan, const Device& device);

}  // namespace voxlane
