#include "ops/derivative/derivative.hpp"

#include <cmath>

#include "core/border.hpp"
#include "core/types.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/stencil.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {

Box Derivative::input_box(int /*input*/, const Box& output, const Index& extent) const {
  return stencil_box(output, {1, 1, dimension - 2}, border, extent);
}

void Derivative::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const Index block{64, group_size / 64, dimension == 3 ? 8 : 1};
  with_real(exact_real(inputs[0].type), [&]<class Real>(Real) {
    std::vector<Real> factors(scale.begin(), scale.end());
    factors.insert(factors.end(), rotation.begin(), rotation.end());
    gpu.launch(
        Kernel("ops/derivative/derivative.cl", "derivative")
            .define("Real", pixel_type_of<Real>())
            .define("BORDER", static_cast<int>(border))
            .define("KIND", static_cast<int>(kind))
            .define("DIMENSION", dimension)
            .define("COMPONENTS", output.components)
            .define("ROTATES", rotates ? 1 : 0)
            .define("TILE_X", block[0])
            .define("DEPTH", block[2])
            .groups_per_unit(sizeof(Real) == 4 ? 3 + (border == Border::nearest ? 1 : 0) : 2),
        {output.box.block_counts(block)}, inputs[0], output, factors);
  });
}

namespace {

Derivative make_op(Derivative::Kind kind, const Geometry& geometry) {
  Derivative op;
  op.kind = kind;
  op.dimension = geometry.dimension();
  for (int axis = 0; axis < 3; ++axis) {
    const double h = geometry.spacing[axis];
    op.scale[axis] = kind == Derivative::Kind::laplacian ? 1 / (h * h) : 0.5 / h;
  }
  return op;
}

Image derive(std::string_view name, Derivative op, const Image& image, Border border,
             int components) {
  return stencil(image, {1, 1, op.dimension - 2}, border, [&](const Image& input, Border rule) {
    op.border = rule;
    const Format format{input.geometry(), filter_real(input.type()), components};
    return Node::computing(name, format, std::make_unique<Derivative>(op), {input});
  });
}

}  // namespace

Image gradient(const Image& image, const GradientOptions& options) {
  check_scalar("gradient", image);
  const Geometry& geometry = image.geometry();
  Derivative op = make_op(Derivative::Kind::gradient, geometry);
  const auto& d = geometry.direction;
  op.rotation = d;
  op.rotates = options.use_direction &&
               std::ranges::any_of(std::array{1, 2, 3, 5, 6, 7}, [&](int i) { return d[i] != 0; });
  if (options.use_direction && !op.rotates) {
    for (std::size_t axis = 0; axis < 3; ++axis) op.scale[axis] *= d[4 * axis];
  }
  // A slice that is not axial, by more than a header's rounding, has a gradient along S.
  const bool leaves_plane = op.rotates && std::hypot(d[6], d[7]) > 1e-6;
  return derive("gradient", op, image, options.border, leaves_plane ? 3 : geometry.dimension());
}

Image gradient_magnitude(const Image& image, const GradientMagnitudeOptions& options) {
  return derive("gradient_magnitude", make_op(Derivative::Kind::magnitude, image.geometry()), image,
                options.border, image.components());
}

Image laplacian(const Image& image, const LaplacianOptions& options) {
  return derive("laplacian", make_op(Derivative::Kind::laplacian, image.geometry()), image,
                options.border, image.components());
}

namespace {

const TableEntry gradient_entry{
    {"gradient", "Central differences per mm, as a vector image",
     "As ITK's GradientImageFilter. A 3D image gives three components and a 2D one two, unless it "
     "is a slice that is not axial: along L, P and S that has three. NaN and infinities spread to "
     "the neighbours that read them."},
    gradient,
    {{"use_direction", &GradientOptions::use_direction, "",
      "components along L, P and S, not along the image's axes"},
     border_key<GradientOptions>()}};

const TableEntry magnitude_entry{
    {"gradient_magnitude", "The length of the gradient, per mm",
     "As ITK's GradientMagnitudeImageFilter: central differences, so the default border halves the "
     "slope at an edge. NaN and infinities spread to the neighbours that read them."},
    gradient_magnitude,
    {border_key<GradientMagnitudeOptions>()}};

const TableEntry laplacian_entry{
    {"laplacian", "The sum of second differences, per mm²",
     "As ITK's LaplacianImageFilter. NaN and infinities spread to the neighbours that read them."},
    laplacian,
    {border_key<LaplacianOptions>()}};

}  // namespace
}  // namespace voxlane
