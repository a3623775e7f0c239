#pragma once

#include <span>
#include <vector>

#include "voxlane/image.hpp"

namespace voxlane {

/// The voxels of thinned curves, as a graph on the host.
class Skeleton {
 public:
  /// Where paths end: a free end, the touching voxels of a fork, or any one voxel of a ring.
  struct Joint {
    /// In mm along the image's axes, from its first voxel.
    Point centre{};
    int path_ends = 0;
  };

  struct Path {
    std::size_t from, to;
    /// From the one joint's centre to the other's.
    std::vector<Point> points{};
    /// All but those of forks.
    std::vector<std::size_t> voxels{};
  };

  Skeleton(const Image& curves, const Context& context);

  const std::vector<Joint>& joints() const { return joints_; }
  const std::vector<Path>& paths() const { return paths_; }

  /// Takes away paths that have one free end, which keeps the topology. The rest are numbered anew.
  void prune(std::span<const std::size_t> paths);

  /// A uint8 image that is drawn as it is read.
  Image image() const;

 private:
  Point position_of(std::size_t voxel) const;
  std::uint32_t neighbourhood_of(std::size_t voxel) const;
  void remove(std::size_t voxel);
  std::size_t add_joint(std::size_t voxel);
  void trace_from(std::size_t voxel, std::vector<bool>& is_traced);
  void trace();

  Geometry grid_;
  /// In the order of the image.
  std::vector<Index> voxels_;
  std::vector<bool> is_gone_;
  std::vector<std::vector<std::size_t>> neighbours_;
  std::vector<std::size_t> joint_of_;
  std::vector<Joint> joints_;
  std::vector<Path> paths_;
};

}  // namespace voxlane
