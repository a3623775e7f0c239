#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "graph/node.hpp"

namespace voxlane {

/// An image that an evaluation reads, or one pass that makes an image.
struct Step {
  /// Null for an image that holds voxels, and for a loop, which is run before any plan is made.
  const Op* op = nullptr;
  const Node* node = nullptr;
  /// Of the result, after `after`.
  Format format;
  /// The names of the operations in it, in order.
  std::vector<std::string_view> names{};

  /// Earlier steps: first the op's own inputs, and then what the formulas read.
  std::vector<std::size_t> inputs{};
  std::size_t op_inputs = 0;
  /// What is fused into the op's first input, and into its output. Either may be empty.
  Formula before{};
  Formula after{};

  /// What the op fills when `wanted` is asked of it. A user may read its notes.
  Box filled_box(Box wanted, bool has_user) const;
  Box input_box(std::size_t input, const Box& output, const Index& extent) const;
};

/// Images, by the node that they stand for.
using StandIns = std::map<const Node*, Image>;

/// Steps in an order in which they can run, each node once.
struct Graph {
  std::vector<Step> steps;
  /// The step of each image that was asked for.
  std::vector<std::size_t> outputs;
  /// Tiled forms that were made for this graph.
  StandIns made{};
};

/// A step for each node. With `for_tiles`, a node's tiled form stands in its place, and one that
/// has yet to be made is made in that context. With `loop_results`, those stand for the loops.
Graph order(std::span<const Node* const> outputs, const Context* for_tiles = nullptr,
            const StandIns* loop_results = nullptr);

/// Moves pointwise steps into the hooks of their neighbours, or merges them into one pass. Without
/// `merges`, each gets a pass of its own.
Graph fuse(Graph graph, bool merges);

}  // namespace voxlane
