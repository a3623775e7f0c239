#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "exec/step.hpp"

namespace voxlane {

/// Where an image lies between stages. For the CPU, memory is `device`.
enum class Place : std::uint8_t {
  device,
  host,
  file,
  stream,    ///< can be read, or written, only from start to end
  borrowed,  ///< the caller's memory, which the CPU fills in place
};

/// What a stage does for one step.
struct Task {
  std::size_t step = 0;
  /// All that the evaluation needs of the step.
  Box box{};
  /// Set if the voxels are fetched, not computed.
  std::optional<Place> from{};
  /// Set if they are a result of the stage.
  std::optional<Place> to{};
  /// Earlier tasks, by their place in the stage.
  std::vector<std::size_t> inputs{};
  /// The tasks whose voxels are dead after this one.
  std::vector<std::size_t> releases{};

  /// Among the stage's slots. A tiled task that loads or stores takes turns in this and the next.
  std::size_t slot = 0;
  std::size_t scratch_slot = 0;

  // Over all tiles.
  int64_t loaded_bytes = 0;
  double seconds = 0;
  double store_seconds = 0;

  bool loads() const { return from && from != Place::device; }
  bool stores() const { return to && to != Place::device && to != Place::borrowed; }
};

/// Steps that run together, tile by tile, from stores to stores. With several tiles only the last
/// task is a result, and it is its box that is cut.
struct Stage {
  std::vector<Task> tasks;
  Index tile{};
  /// The size of each buffer that the tiles work in.
  std::vector<int64_t> slots{};
  /// Without the stores that are on the device before the stage.
  int64_t peak_bytes = 0;
  /// A rough estimate, to compare plans and to weigh progress.
  double seconds = 0;
  /// The part of it that kernels and the handing over of tiles take, without transfers.
  double work_seconds = 0;
  /// The steps whose stores no later stage reads.
  std::vector<std::size_t> dead_stores{};

  /// Whether it only moves an image from one store to another.
  bool is_copy() const { return tasks.size() == 1 && tasks[0].from; }
  Index tile_counts() const { return tasks.back().box.block_counts(tile); }
  int64_t tiles() const { return Box::whole(tile_counts()).count(); }

  /// Whether it loads and stores on threads of their own.
  bool overlaps() const;

  /// Each task's box for tile number `index`: the tile's own, pushed backwards.
  std::vector<Box> boxes(const Graph& graph, int64_t index) const;
};

/// What a load can take from the tile before, and what is left to fetch. Either may be empty, and
/// each is one unbroken stretch of `box`.
struct Overlap {
  Overlap(const Box& previous, const Box& box);

  Box carried;
  Box fresh;
};

}  // namespace voxlane
