#include "ops/surface/cubes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core/check.hpp"

namespace voxlane {
namespace {

int edge_between(int a, int b) {
  const int axis = std::countr_zero(static_cast<unsigned>(a ^ b));
  return 4 * axis + (a >> (axis + 1) % 3 & 1) + 2 * (a >> (axis + 2) % 3 & 1);
}

/// For each edge that the surface crosses, the next along its outline on the cube's faces; else -1.
/// Inside corners across a face are joined. The cube beyond sees the same, so no crack opens.
std::array<int, 12> outline_of(int inside) {
  std::array<int, 12> next{};
  next.fill(-1);
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const int base = face % 2 << axis;
    const int u = 1 << (axis + 1) % 3;
    const int v = 1 << (axis + 2) % 3;
    std::array corners{base, base + u, base + u + v, base + v};
    if (face % 2 == 0) std::ranges::reverse(corners);
    const auto is_inside = [&](int i) { return (inside >> corners[i % 4] & 1) != 0; };
    const auto edge_after = [&](int i) {
      return edge_between(corners[i % 4], corners[(i + 1) % 4]);
    };
    for (int leaves = 0; leaves < 4; ++leaves) {
      if (!is_inside(leaves) || is_inside(leaves + 1)) continue;
      int enters = leaves + 1;
      while (!is_inside(enters + 1)) ++enters;
      next[edge_after(enters)] = edge_after(leaves);
    }
  }
  return next;
}

bool share_a_face(int a, int b) {
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_across = axis != a / 4 && axis != b / 4;
    if (is_across && ((edge_corner(a) ^ edge_corner(b)) >> axis & 1) == 0) return true;
  }
  return false;
}

/// Turns a loop until no diagonal from its first edge lies in a face, where the cube beyond might
/// draw the same one.
void turn_for_a_fan(std::vector<int>& loop) {
  const auto lies_in_a_face = [&](int edge) { return share_a_face(loop[0], edge); };
  for (std::size_t turn = 0; std::any_of(loop.begin() + 2, loop.end() - 1, lies_in_a_face);
       ++turn) {
    ensure(turn < loop.size(), "a loop in a cube has no fan");
    std::ranges::rotate(loop, loop.begin() + 1);
  }
}

std::uint64_t triangles_of(int inside) {
  std::array<int, 12> next = outline_of(inside);
  std::uint64_t packed = 0;
  std::uint64_t count = 0;
  for (int first = 0; first < 12; ++first) {
    std::vector<int> loop;
    for (int edge = first; next[edge] >= 0; edge = std::exchange(next[edge], -1))
      loop.push_back(edge);
    if (loop.empty()) continue;
    turn_for_a_fan(loop);
    for (std::size_t i = 2; i < loop.size(); ++i) {
      packed |= static_cast<std::uint64_t>(loop[0] | loop[i - 1] << 4 | loop[i] << 8)
                << 12 * count++;
    }
  }
  ensure(count <= 5, "a cube has too many triangles");
  return packed | count << 60;
}

}  // namespace

const std::vector<std::uint64_t>& cube_cases() {
  static const std::vector<std::uint64_t> cases = [] {
    std::vector<std::uint64_t> all(256);
    for (int inside = 0; inside < 256; ++inside) all[inside] = triangles_of(inside);
    return all;
  }();
  return cases;
}

}  // namespace voxlane
