#include <algorithm>
#include <queue>
#include <utility>

#include "algorithms/vessels/branches.hpp"

namespace voxlane {
namespace {

/// A branch that may be taken next, from one of its joints.
struct Onward {
  double radius;
  std::size_t path, joint;
  std::int64_t parent;

  auto operator<=>(const Onward&) const = default;
};

/// Every way into a tree, the best first: by a free end, and by a wide branch that is no mere stub.
std::vector<Onward> possible_roots(const std::vector<Branch>& branches, const Skeleton& skeleton) {
  std::vector<Onward> roots;
  for (std::size_t i = 0; i < branches.size(); ++i) {
    const Branch& branch = branches[i];
    const Skeleton::Path& path = skeleton.paths()[i];
    const auto rank = [&](std::size_t joint, double radius) {
      return std::pair(skeleton.joints()[joint].path_ends == 1, radius);
    };
    const bool starts_at_from =
        rank(path.from, branch.radii.front()) >= rank(path.to, branch.radii.back());
    roots.push_back(
        {std::min(branch.radius, branch.length / 2), i, starts_at_from ? path.from : path.to, -1});
  }
  std::ranges::stable_sort(roots, std::greater(), [&](const Onward& root) {
    return std::pair(skeleton.joints()[root.joint].path_ends == 1, root.radius);
  });
  return roots;
}

}  // namespace

std::vector<Branch> as_trees(std::vector<Branch> branches, const Skeleton& skeleton) {
  const std::vector<Skeleton::Path>& paths = skeleton.paths();
  std::vector<std::vector<std::size_t>> paths_at(skeleton.joints().size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    for (const std::size_t joint : {paths[i].from, paths[i].to}) paths_at[joint].push_back(i);
  }
  std::vector<Branch> trees;
  std::vector<bool> is_taken(paths.size());
  // The widest goes first, so that where vessels form a loop, a narrow one closes it.
  std::priority_queue<Onward> onwards;
  for (const Onward& root : possible_roots(branches, skeleton)) {
    for (onwards.push(root); !onwards.empty();) {
      const auto [radius, path, joint, parent] = onwards.top();
      onwards.pop();
      if (is_taken[path]) continue;
      is_taken[path] = true;
      Branch& branch = trees.emplace_back(std::move(branches[path]));
      branch.parent = parent;
      const bool runs_back = paths[path].from != joint;
      if (runs_back) {
        std::ranges::reverse(branch.points);
        std::ranges::reverse(branch.radii);
      }
      const std::size_t end = runs_back ? paths[path].from : paths[path].to;
      for (const std::size_t next : std::exchange(paths_at[end], {})) {
        if (!is_taken[next])
          onwards.push({branches[next].radius, next, end, std::ssize(trees) - 1});
      }
    }
  }
  return trees;
}

}  // namespace voxlane
