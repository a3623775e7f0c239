#include "ops/morphology/dilation.hpp"

#include <cmath>
#include <ranges>

#include "core/border.hpp"

namespace voxlane {

int Dilation::half_width(int64_t y, int64_t z) const {
  if (shape == Shape::box) return static_cast<int>(radius[0]);
  const auto share = [&](int axis, int64_t offset) {
    return std::pow(static_cast<double>(offset) / (static_cast<double>(radius[axis]) + 0.5), 2);
  };
  // No voxel lies on the surface, so rounding decides nothing.
  const double left = 1 - share(1, y) - share(2, z);
  if (left < 0) return -1;
  return static_cast<int>((static_cast<double>(radius[0]) + 0.5) * std::sqrt(left));
}

std::vector<Dilation::Move> Dilation::moves(const Index& extent, bool quadrant) const {
  const auto reach = [&](int axis) {
    return static_cast<int>(std::min(radius[axis], extent[axis] - 1 + std::abs(shift[axis])));
  };
  std::vector<std::vector<Move>> rows_by_width(radius[0] + 1);
  for (int z = quadrant ? 0 : -reach(2); z <= reach(2); ++z) {
    for (int y = quadrant ? 0 : -reach(1); y <= reach(1); ++y) {
      if (const int width = half_width(y, z); width >= 0) rows_by_width[width].push_back({y, z});
    }
  }
  std::vector<Move> all;
  for (auto width = static_cast<int>(radius[0]); width >= 0;) {
    all.insert(all.end(), rows_by_width[width].begin(), rows_by_width[width].end());
    int next = width - 1;
    while (next > 0 && rows_by_width[next].empty()) --next;
    // Three runs of 2 done + 1 voxels leave no gap at this distance.
    for (int done = 0; done < width - std::max(next, 0); done += all.back().spread) {
      all.push_back({0, 0, std::min(2 * done + 1, width - next - done)});
    }
    width = next;
  }
  int rows = 0;
  for (Move& move : all | std::views::reverse) move.rows = rows = move.spread == 0 ? rows + 1 : 0;
  return all;
}

Box Dilation::input_box(int /*input*/, const Box& output, const Index& extent) const {
  Box needed;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [first, last] =
        border_span(Border::nearest, output.start[axis] + shift[axis] - radius[axis],
                    output.end(axis) - 1 + shift[axis] + radius[axis], extent[axis]);
    needed.start[axis] = first;
    needed.size[axis] = last - first + 1;
  }
  return needed;
}

double Dilation::effort() const {
  return shape == Shape::box ? 2 : 1 + static_cast<double>((radius[1] + 1) * (radius[2] + 1)) / 8;
}

}  // namespace voxlane
