#include "exec/tiling.hpp"

#include <algorithm>
#include <functional>

#include "exec/survey.hpp"

namespace voxlane {
namespace {

/// Slabs that come this near to the time of an uncut run are taken without a look at bricks.
constexpr double good_slowdown = 2;
/// Slower than this, and by more than a moment, a run is worse than an error that asks for memory.
/// Transfers get more room, since narrow tiles of whole lines have no other way.
constexpr double worst_work_slowdown = 16;
constexpr double worst_slowdown = 512;
constexpr double slack_seconds = 0.25;

/// The sizes that cut `extent` into 1, 2, 3, 4, 6, 8, 12, ... even parts.
std::vector<int64_t> part_sizes(int64_t extent) {
  std::vector<int64_t> sizes{extent};
  for (int64_t parts = 2; sizes.back() > 1; parts *= 2) {
    sizes.insert(sizes.end(), {divide_up(extent, parts), divide_up(extent, parts + parts / 2)});
  }
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
  return sizes;
}

struct RankedTile {
  Index tile;
  double rank;
};

class Search {
 public:
  using Rank = double (*)(const Stage&);

  Search(const Graph& graph, const Stage& stage, const Room& room, Rank rank)
      : graph_(graph), stage_(untiled(graph, stage, room)), room_(room), rank_(rank) {}

  double untiled_seconds() const { return untiled_seconds_; }

  /// The best of the tiles that cut no axis below `lowest`.
  std::optional<Stage> best(int lowest) {
    std::array<std::vector<int64_t>, 3> sizes;
    for (int axis = 0; axis < 3; ++axis) {
      sizes[axis] = part_sizes(stage_.tasks.back().box.size[axis]);
      if (axis < lowest || graph_.steps[stage_.tasks.back().step].op->fills_whole(axis)) {
        sizes[axis].resize(1);
      }
    }
    std::vector<RankedTile> candidates;
    for (const int64_t x : sizes[0]) {
      for (const int64_t y : sizes[1]) {
        for (const int64_t z : sizes[2]) {
          if (works({x, y, z}, Coverage::sample) && is_bearable()) {
            candidates.push_back({stage_.tile, rank_(stage_)});
          }
        }
      }
    }
    std::ranges::stable_sort(candidates, {}, &RankedTile::rank);
    for (const RankedTile& candidate : candidates) {
      if (works(candidate.tile, Coverage::every_tile)) return stage_;
    }
    return {};
  }

 private:
  bool is_bearable() const {
    return stage_.work_seconds <= worst_work_slowdown * untiled_work_seconds_ + slack_seconds &&
           stage_.seconds <= worst_slowdown * untiled_seconds_ + slack_seconds;
  }

  bool works(const Index& tile, Coverage coverage) {
    const Task& result = stage_.tasks.back();
    if (result.stores() &&
        graph_.steps[result.step].format.bytes_in(Box::whole(tile)) > room_.bytes) {
      return false;  // as the survey would find, slowly
    }
    stage_.tile = tile;
    return survey(graph_, stage_, room_.is_gpu, coverage) && room_.holds(stage_);
  }

  const Graph& graph_;
  Stage stage_;
  Room room_;
  Rank rank_;
  double untiled_seconds_ = stage_.seconds;
  double untiled_work_seconds_ = stage_.work_seconds;
};

}  // namespace

bool Room::holds(const Stage& stage) const {
  return stage.peak_bytes <= bytes && std::ranges::max(stage.slots) <= largest_buffer;
}

Stage untiled(const Graph& graph, Stage stage, const Room& room) {
  stage.tile = stage.tasks.back().box.size;
  survey(graph, stage, room.is_gpu, Coverage::every_tile);
  return stage;
}

std::optional<Stage> quickest_tiling(const Graph& graph, const Stage& stage, const Room& room) {
  if (stage.is_copy()) return untiled(graph, stage, room);
  Search search(graph, stage, room, [](const Stage& each) { return each.seconds; });
  std::optional<Stage> best;
  for (int lowest = 2; lowest >= 0; --lowest) {
    best = search.best(lowest);
    if (best && best->seconds <= good_slowdown * search.untiled_seconds()) break;
  }
  return best;
}

std::optional<Stage> leanest_tiling(const Graph& graph, const Stage& stage, const Room& room) {
  if (stage.is_copy()) return untiled(graph, stage, room);
  const auto peak = [](const Stage& each) { return static_cast<double>(each.peak_bytes); };
  return Search(graph, stage, room, peak).best(0);
}

}  // namespace voxlane
