#pragma once

// A scan's frame has mm along its own axes, from its middle. Every fit is made between two frames,
// so no kernel needs to know how a scan lies in the patient.

#include "core/linear.hpp"
#include "voxlane/transform.hpp"

namespace voxlane {

/// The rotation or reflection that is nearest to a matrix that is not singular.
Matrix nearest_orthogonal(Matrix matrix);

/// Of a map that cannot be singular.
Affine undone(const Affine& map);

inline Transform as_transform(const Affine& map) {
  return Transform::affine(map.matrix, map.offset);
}

/// From the frame of a scan on `grid` to LPS. It is orthogonal even if the scan is sheared.
Affine frame_of(const Geometry& grid);

/// A grid with its middle at a frame's origin.
Geometry centred_grid(const Index& size, const std::array<double, 3>& spacing);

/// `image`, which lies in LPS, on `grid` in `frame`. It is resampled only if that is another grid.
Image into_frame(const Image& image, const Affine& frame, const Geometry& grid, double beyond);

/// Displacements in a frame, as displacements in LPS.
Image vectors_in_patient(const Image& vectors, const Affine& frame);

/// What a map between two 2D frames does within their planes, which it then lays on each other.
Affine within_planes(const Affine& pose);

}  // namespace voxlane
