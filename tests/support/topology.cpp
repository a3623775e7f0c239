#include "support/topology.hpp"

#include <algorithm>
#include <set>

#include "support/reference.hpp"

namespace voxlane::test {
namespace {

int count_parts(std::set<Index> voxels, bool by_corners) {
  int parts = 0;
  for (; !voxels.empty(); ++parts) {
    for (std::vector open{voxels.extract(voxels.begin()).value()}; !open.empty();) {
      const Index voxel = open.back();
      open.pop_back();
      for_each_offset({1, 1, 1}, [&](const Index& by) {
        if (!by_corners && std::ranges::count(by, 0) != 2) return;
        if (voxels.erase(moved(voxel, by)) > 0) open.push_back(moved(voxel, by));
      });
    }
  }
  return parts;
}

}  // namespace

std::array<int, 3> betti_numbers(const Volume& mask) {
  std::set<Index> object;
  mask.each([&](const Index& voxel, int) {
    if (mask.at(voxel) != 0) object.insert(voxel);
  });

  std::set<Index> ground;
  // The cubes with their faces, edges and corners, on a grid twice as fine.
  std::set<Index> cells;
  for (const Index& voxel : object) {
    for_each_offset({1, 1, 1},
                    [&](const Index& by) { cells.insert(moved(moved(voxel, voxel), by)); });
  }
  const auto [x, y, z] = mask.geometry.size;
  for_each_offset({x / 2 + 1, y / 2 + 1, z / 2 + 1},
                  [&, middle = Index{x / 2, y / 2, z / 2}](const Index& by) {
                    if (!object.contains(moved(middle, by))) ground.insert(moved(middle, by));
                  });
  int euler = 0;
  for (const Index& cell : cells) euler += (cell[0] + cell[1] + cell[2]) % 2 == 0 ? -1 : 1;
  const int objects = count_parts(object, true);
  const int cavities = count_parts(ground, false) - 1;
  return {objects, objects + cavities - euler, cavities};
}

bool is_closed(const std::vector<Triangle>& surface) {
  std::set<std::pair<Triangle::value_type, Triangle::value_type>> sides;
  for (const Triangle& corners : surface) {
    for (int i = 0; i < 3; ++i) {
      if (corners[i] == corners[(i + 1) % 3] ||
          !sides.emplace(corners[i], corners[(i + 1) % 3]).second)
        return false;
    }
  }
  return std::ranges::all_of(
      sides, [&](const auto& side) { return sides.contains({side.second, side.first}); });
}

double volume_in(const std::vector<Triangle>& surface) {
  double volume = 0;
  for (const auto& [a, b, c] : surface) {
    for (int i = 0; i < 3; ++i) {
      volume +=
          a[i] *
          (double{b[(i + 1) % 3]} * c[(i + 2) % 3] - double{b[(i + 2) % 3]} * c[(i + 1) % 3]) / 6;
    }
  }
  return volume;
}

}  // namespace voxlane::test
