#pragma once

#include <vector>

#include "support/volume.hpp"
#include "voxlane/render.hpp"

namespace voxlane::test {

/// A rendered picture, with colours from 0 to 255.
struct Picture {
  int width;
  int height;
  std::vector<Colour> pixels;

  static Picture of(const Renderer& renderer, const RenderOptions& options);
  const Colour& at(int x, int y) const { return pixels.at(y * width + x); }
};

struct Mismatch {
  double worst;
  double mean;
};

Mismatch mismatch_of(const Picture& a, const Picture& b);

/// A pixel's ray in LPS mm, by the words of docs/rendering.md.
struct Sightline {
  Point through;  ///< in the plane of the focus
  Point way;      ///< of length 1

  Sightline(const Geometry& geometry, const RenderOptions& options, int x, int y);
  double distance_from(const Point& point) const;
};

/// Composites in doubles, with very short steps and no table, cell or brick.
Picture composited_slowly(const Volume& volume, const RenderOptions& options);

/// `value` of each voxel's place in the patient.
Volume volume_of(const Geometry& geometry, const std::function<double(const Point&)>& value);

Point centre_of(const Geometry& geometry);
double distance_between(const Point& a, const Point& b);

}  // namespace voxlane::test
