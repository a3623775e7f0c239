#include "algorithms/vessels/skeleton.hpp"

#include <algorithm>
#include <utility>

#include "core/box.hpp"
#include "ops/thin/topology.hpp"
#include "voxlane/stream.hpp"

namespace voxlane {
namespace {

constexpr std::size_t no_joint = SIZE_MAX;

/// The numbers of the voxels that are 1.
std::vector<int64_t> set_voxels(const Image& curves, const Context& context) {
  std::vector<int64_t> numbers;
  int64_t passed = 0;
  const VoxelSink sink = [&](std::span<const std::byte> part) {
    const std::string_view voxels(reinterpret_cast<const char*>(part.data()), part.size());
    for (auto at = voxels.find('\1'); at != voxels.npos; at = voxels.find('\1', at + 1)) {
      numbers.push_back(passed + static_cast<int64_t>(at));
    }
    passed += std::ssize(part);
  };
  stream_out(curves, sink, context);
  return numbers;
}

class SparseReader final : public VoxelReader {
 public:
  explicit SparseReader(std::shared_ptr<const std::vector<int64_t>> numbers)
      : numbers_(std::move(numbers)) {}

  void read(int64_t first, std::span<std::byte> voxels) override {
    std::ranges::fill(voxels, std::byte{0});
    const auto end = std::ranges::lower_bound(*numbers_, first + std::ssize(voxels));
    for (auto number = std::ranges::lower_bound(*numbers_, first); number != end; ++number) {
      voxels[*number - first] = std::byte{1};
    }
  }

 private:
  std::shared_ptr<const std::vector<int64_t>> numbers_;
};

}  // namespace

Skeleton::Skeleton(const Image& curves, const Context& context) : grid_(curves.geometry()) {
  const std::vector<int64_t> numbers = set_voxels(curves, context);
  const Box all = Box::whole(grid_.size);
  for (const int64_t number : numbers) voxels_.push_back(all.block_at(number, {1, 1, 1}).start);
  is_gone_.resize(voxels_.size());
  neighbours_.resize(voxels_.size());
  for (std::size_t voxel = 0; voxel < voxels_.size(); ++voxel) {
    const auto [x, y, z] = voxels_[voxel];
    // The thirteen neighbours that come later in the image.
    for (int i = 14; i < 27; ++i) {
      const Index next{x + i % 3 - 1, y + i / 3 % 3 - 1, z + i / 9 - 1};
      const auto found = std::ranges::lower_bound(numbers, all.offset_of(next)) - numbers.begin();
      if (found == std::ssize(numbers) || voxels_[found] != next) continue;
      neighbours_[voxel].push_back(found);
      neighbours_[found].push_back(voxel);
    }
  }
  trace();
}

Point Skeleton::position_of(std::size_t voxel) const {
  Point position{};
  for (int axis = 0; axis < 3; ++axis) {
    position[axis] = static_cast<double>(voxels_[voxel][axis]) * grid_.spacing[axis];
  }
  return position;
}

Neighbourhood Skeleton::neighbourhood_of(std::size_t voxel) const {
  const auto [x, y, z] = voxels_[voxel];
  const Box around{{x - 1, y - 1, z - 1}, {3, 3, 3}};
  Neighbourhood object = 0;
  for (const std::size_t other : neighbours_[voxel])
    object |= 1U << around.offset_of(voxels_[other]);
  return object;
}

void Skeleton::remove(std::size_t voxel) {
  for (const std::size_t other : std::exchange(neighbours_[voxel], {}))
    std::erase(neighbours_[other], voxel);
  is_gone_[voxel] = true;
}

std::size_t Skeleton::add_joint(std::size_t voxel) {
  const auto forks = [&](std::size_t each) { return neighbours_[each].size() > 2; };
  std::vector members{voxel};
  joint_of_[voxel] = joints_.size();
  for (std::size_t i = 0; i < members.size() && forks(voxel); ++i) {
    for (const std::size_t other : neighbours_[members[i]]) {
      if (!forks(other) || joint_of_[other] != no_joint) continue;
      joint_of_[other] = joints_.size();
      members.push_back(other);
    }
  }
  Joint& joint = joints_.emplace_back();
  for (const std::size_t member : members) {
    for (int axis = 0; axis < 3; ++axis) {
      joint.centre[axis] += position_of(member)[axis] / static_cast<double>(members.size());
    }
  }
  return joint_of_[voxel];
}

void Skeleton::trace_from(std::size_t voxel, std::vector<bool>& is_traced) {
  is_traced[voxel] = true;
  for (std::size_t next : neighbours_[voxel]) {
    if (is_traced[next] || joint_of_[next] == joint_of_[voxel]) continue;
    Path path{joint_of_[voxel], no_joint, {joints_[joint_of_[voxel]].centre}};
    if (neighbours_[voxel].size() == 1) path.voxels.push_back(voxel);
    for (std::size_t last = voxel; joint_of_[next] == no_joint;) {
      is_traced[next] = true;
      path.points.push_back(position_of(next));
      path.voxels.push_back(next);
      const std::vector<std::size_t>& two = neighbours_[next];
      last = std::exchange(next, two[0] == last ? two[1] : two[0]);
    }
    if (neighbours_[next].size() == 1) path.voxels.push_back(next);
    path.to = joint_of_[next];
    path.points.push_back(joints_[path.to].centre);
    ++joints_[path.from].path_ends;
    ++joints_[path.to].path_ends;
    paths_.push_back(std::move(path));
  }
}

void Skeleton::trace() {
  joints_.clear();
  paths_.clear();
  joint_of_.assign(voxels_.size(), no_joint);
  std::vector<bool> is_traced = is_gone_;
  for (std::size_t voxel = 0; voxel < voxels_.size(); ++voxel) {
    if (!is_gone_[voxel] && neighbours_[voxel].size() != 2 && joint_of_[voxel] == no_joint)
      add_joint(voxel);
  }
  for (std::size_t voxel = 0; voxel < voxels_.size(); ++voxel) {
    if (joint_of_[voxel] != no_joint) trace_from(voxel, is_traced);
  }
  // Only rings are left.
  for (std::size_t voxel = 0; voxel < voxels_.size(); ++voxel) {
    if (is_traced[voxel]) continue;
    add_joint(voxel);
    trace_from(voxel, is_traced);
  }
}

void Skeleton::prune(std::span<const std::size_t> paths) {
  for (const std::size_t path : paths) {
    for (const std::size_t voxel : paths_[path].voxels) remove(voxel);
  }
  // A fork that has lost a path is thicker than it need be.
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (std::size_t voxel = 0; voxel < voxels_.size(); ++voxel) {
      const Neighbourhood object = neighbourhood_of(voxel);
      if (is_end(object) || !is_simple(object)) continue;
      remove(voxel);
      has_changed = true;
    }
  }
  trace();
}

Image Skeleton::image() const {
  const auto numbers = std::make_shared<std::vector<int64_t>>();
  for (std::size_t voxel = 0; voxel < voxels_.size(); ++voxel) {
    if (!is_gone_[voxel]) numbers->push_back(Box::whole(grid_.size).offset_of(voxels_[voxel]));
  }
  return stream_in({[=] { return std::make_unique<SparseReader>(numbers); }}, PixelType::uint8,
                   grid_);
}

}  // namespace voxlane
