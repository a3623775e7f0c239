#pragma once

#include <cstdint>

#include "exec/stage.hpp"

namespace voxlane {

/// A sample is the first, a middle and the last tile. Only all of them make the sizes certain.
enum class Coverage : std::uint8_t { sample, every_tile };

/// Goes through the stage's tiles on paper, and sets its slots, peak and estimates. Gives false if
/// these tiles would take a stream out of order.
bool survey(const Graph& graph, Stage& stage, bool is_gpu, Coverage coverage);

}  // namespace voxlane
