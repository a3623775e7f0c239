#include "ops/jacobian/jacobian.hpp"

#include "core/border.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/resample/transform.hpp"
#include "ops/text/table.hpp"
#include "voxlane/measure.hpp"

namespace voxlane {

Box JacobianDeterminant::input_box(int /*input*/, const Box& output, const Index& extent) const {
  return stencil_box(output, {1, 1, 1}, Border::nearest, extent);
}

void JacobianDeterminant::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index block{32, group_size / 32, 8};
  with_real(exact_real(inputs[0].type), [&]<class Real>(Real) {
    std::vector<Real> voxel(edges.begin(), edges.end());
    voxel.push_back(static_cast<Real>(1 / determinant_of(edges)));
    gpu.launch(Kernel("ops/jacobian/jacobian.cl", "jacobian_determinant")
                   .define("Real", pixel_type_of<Real>())
                   .define("COMPONENTS", inputs[0].components)
                   .define("TILE_X", block[0])
                   .define("DEPTH", block[2])
                   .groups_per_unit(sizeof(Real) == 4 ? 4 : 2),
               {output.box.block_counts(block)}, inputs[0], output, voxel);
  });
}

Image jacobian_determinant(const Image& field) {
  constexpr std::string_view name = "jacobian_determinant";
  check_field(name, field);
  auto op = std::make_unique<JacobianDeterminant>();
  op->edges = index_to_point(field.geometry()).matrix;
  return Node::computing(name, {field.geometry(), filter_real(field.type())}, std::move(op),
                         {field});
}

namespace {

/// Spans a B-spline's domain, with several voxels from one control point to the next.
Geometry grid_within(const Geometry& controls) {
  Geometry grid = controls;
  grid.origin = controls.point_at({1, 1, controls.dimension() - 2});
  for (int axis = 0; axis < controls.dimension(); ++axis) {
    const int64_t cells = controls.size[axis] - 3;
    const int64_t parts = std::clamp<int64_t>(256 / cells, 2, 16);
    grid.size[axis] = cells * parts + 1;
    grid.spacing[axis] /= static_cast<double>(parts);
  }
  return grid;
}

struct JacobianStep {};

const TableEntry jacobian_entry{
    {"jacobian_determinant", "The factor by which a field of displacements makes volumes grow",
     "det(I + du/dx), for displacements u along L, P and S in mm. At 0 or below, the field folds. "
     "Differences are central, and one-sided on the faces. In 2D nothing changes across the slice. "
     "ITK's DisplacementFieldJacobianDeterminantFilter differs: it ignores the grid's direction, "
     "and halves the slopes on the faces. NaN and infinities spread to the neighbours that read "
     "them."},
    +[](const Image& image, const JacobianStep& /*step*/) { return jacobian_determinant(image); },
    {}};

}  // namespace

bool folds(const Transform& transform, const Context& context) {
  return std::ranges::any_of(TransformParts::of(transform).warps, [&](const auto& warp) {
    const Image field = warp.is_bspline ? displacement_field(Transform::bspline(warp.field),
                                                             grid_within(warp.field.geometry()))
                                        : warp.field;
    return summarize(jacobian_determinant(field), context).min <= 0;
  });
}

}  // namespace voxlane
