#include "algorithms/render/bricks.hpp"

#include <ranges>

#include "core/check.hpp"

namespace voxlane::rays {
namespace {

Index with_apron(const Index& size) {
  return {size[0] + 2 * apron, size[1] + 2 * apron, size[2] + 2 * apron};
}

std::array<double, 3> parts_of(const Vec& vector) {
  return {vector.x, vector.y, vector.z};
}

}  // namespace

BrickGrid::BrickGrid(const Index& size, int64_t bytes, const Index& largest)
    : volume_(Box::whole(size)), core_(size) {
  Index counts{};
  for (int axis = 0; axis < 3; ++axis) {
    counts[axis] = divide_up(size[axis], largest[axis] - 2 * apron);
    core_[axis] = divide_up(size[axis], counts[axis]);
  }
  while (bytes_of_brick(with_apron(core_)) > bytes) {
    // Long rows and whole slices are the quickest to fetch.
    const auto urge = [&](int axis) {
      return core_[axis] > cell_side ? core_[axis] << 2 * axis : 0;
    };
    const int axis = std::ranges::max({0, 1, 2}, {}, urge);
    if (urge(axis) == 0) {
      fail<OutOfMemory>("render: the memory budget leaves {} bytes for a brick, which needs {}",
                        bytes, bytes_of_brick(with_apron(core_)));
    }
    core_[axis] = divide_up(size[axis], ++counts[axis]);
  }
}

Box BrickGrid::box(int64_t number) const {
  const Box core = volume_.block_at(number, core_);
  return {core.start, with_apron(core.size)};
}

BrickPlace BrickGrid::place(int64_t number, bool is_first) const {
  const Box core = volume_.block_at(number, core_);
  // Outer faces lie far away, so that no rounding drops a ray that grazes the volume.
  constexpr int64_t far = 1'000'000'000;
  Index start{};
  Index end{};
  for (int axis = 0; axis < 3; ++axis) {
    start[axis] = core.start[axis] == 0 ? -far : core.start[axis];
    end[axis] = core.end(axis) == volume_.size[axis] ? far : core.end(axis);
  }
  const Index cells = cells_in(with_apron(core.size));
  return {vec_of(start, apron),       vec_of(end, apron),         vec_of(core.start),
          static_cast<int>(cells[0]), static_cast<int>(cells[1]), is_first ? 1 : 0};
}

// A ray only ever moves away from the eye's brick, along each axis.
std::vector<int64_t> BrickGrid::front_to_back(const Viewpoint& view) const {
  const auto clip_start = parts_of(view.clip_start);
  const auto clip_end = parts_of(view.clip_end);
  Index eye{};
  for (int axis = 0; axis < 3; ++axis) {
    const double at = parts_of(view.focus)[axis] + view.eye * parts_of(view.forward)[axis];
    // For surfaces, the box lies a little within its voxels.
    const double last = std::round(clip_end[axis]) - 1;
    eye[axis] = static_cast<int64_t>(std::clamp(at, std::round(clip_start[axis]), last)) - apron;
  }
  std::vector<std::pair<int64_t, int64_t>> by_distance;
  for (int64_t number = 0; number < count(); ++number) {
    const Box core = volume_.block_at(number, core_);
    int64_t distance = 0;
    bool shows = true;
    for (int axis = 0; axis < 3; ++axis) {
      distance += std::abs(core.start[axis] / core_[axis] - eye[axis] / core_[axis]);
      // One that only touches the box may still get a ray along that face.
      shows &= static_cast<double>(core.start[axis] + apron) <= clip_end[axis] &&
               static_cast<double>(core.end(axis) + apron) >= clip_start[axis];
    }
    if (shows) by_distance.emplace_back(distance, number);
  }
  std::ranges::sort(by_distance);
  const auto numbers = by_distance | std::views::values;
  return {numbers.begin(), numbers.end()};
}

}  // namespace voxlane::rays
