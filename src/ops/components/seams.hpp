#pragma once

#include <cstdint>
#include <vector>

#include "voxlane/geometry.hpp"

namespace voxlane {

/// Joins the labels of slabs that come in order, each numbered on from the one before.
class Seams {
 public:
  using Labels = std::vector<std::uint32_t>;

  /// Faces are `width` voxels wide. With `is_full`, voxels touch across edges and corners too.
  Seams(std::int64_t width, bool is_full) : width_(width), is_full_(is_full) {}

  std::uint32_t label_count() const { return static_cast<std::uint32_t>(parents_.size() - 1); }

  void add_slab(std::uint32_t labels, const Labels& first_face, Labels last_face);

  /// For each slab's label, its object's.
  Labels final_labels() const;

 private:
  std::uint32_t root_of(std::uint32_t label);
  void join_rows(const std::uint32_t* before, const std::uint32_t* after);

  std::int64_t width_;
  bool is_full_;
  /// Never above the label itself.
  Labels parents_{0};
  Labels last_face_;
};

}  // namespace voxlane
