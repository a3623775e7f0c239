#pragma once

#include <tbb/enumerable_thread_specific.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/formula.hpp"
#include "device/tile.hpp"

namespace voxlane {

class Interpreter;

/// A formula that voxels pass through on their way from a tile's buffer to an operation, or back.
/// This is how pointwise steps cost no pass of their own.
///
/// A load hook reads no voxel but the passing one, since a stencil loads each several times.
struct Hook {
  Hook(const Formula& terms, std::span<const Tile> tiles) : formula(terms), inputs(tiles) {}

  const Formula& formula;
  /// What the formula's terms read.
  std::span<const Tile> inputs;
  /// The CPU's threads each make one at first use.
  mutable tbb::enumerable_thread_specific<std::shared_ptr<Interpreter>> interpreters;
};

/// A kernel's hooks as code in the dialect of prelude.cl, and the arguments that this code needs.
struct HookCode {
  HookCode(const Tile& input, const Tile& output);

  /// Defines on_load, on_store, HOOK_PARAMETERS and HOOK_ARGUMENTS.
  std::string text;
  std::vector<Tile> tiles;
  /// Passed at the launch, so that a new value needs no new kernel.
  std::vector<std::uint64_t> constants;
};

}  // namespace voxlane
