#pragma once

#include <limits>
#include <tuple>

#include "core/box.hpp"

namespace voxlane {

/// The slices that a group marches through. Short marches repeat more of the halo; long ones may
/// leave multiprocessors idle in the last round.
inline int64_t march_depth(int64_t slices, int64_t halo, int64_t tiles, int64_t resident_groups) {
  int64_t best_depth = slices;
  int64_t best_cost = std::numeric_limits<int64_t>::max();
  for (int64_t marches = 1; marches <= std::min<int64_t>(slices, 512); ++marches) {
    const int64_t depth = divide_up(slices, marches);
    // From here on, even full rounds would take longer.
    if (tiles * slices / depth * (depth + halo + 2) / resident_groups >= best_cost) break;
    const int64_t rounds = divide_up(tiles * divide_up(slices, depth), resident_groups);
    const int64_t cost = rounds * (depth + halo + 2);
    if (cost < best_cost) std::tie(best_cost, best_depth) = std::pair(cost, depth);
  }
  return best_depth;
}

}  // namespace voxlane
