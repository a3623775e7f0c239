#pragma once

// Choosing a stage's tiles. Each function gives the stage with its tile, slots and estimates set.

#include <optional>

#include "exec/stage.hpp"

namespace voxlane {

/// What a stage may use.
struct Room {
  bool is_gpu = false;
  int64_t bytes = 0;
  int64_t largest_buffer = 0;

  bool holds(const Stage& stage) const;
};

/// In one tile, whatever the room.
Stage untiled(const Graph& graph, Stage stage, const Room& room);

/// The quickest tiling that fits, or the one that takes least memory. Tiles so small that their
/// halos would multiply the time many times over do not count.
std::optional<Stage> quickest_tiling(const Graph& graph, const Stage& stage, const Room& room);
std::optional<Stage> leanest_tiling(const Graph& graph, const Stage& stage, const Room& room);

}  // namespace voxlane
