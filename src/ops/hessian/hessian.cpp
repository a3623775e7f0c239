#include "ops/arguments.hpp"
#include "ops/compose.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/vessels.hpp"

namespace voxlane {

Image hessian(const Image& image, const HessianOptions& options) {
  constexpr std::string_view name = "hessian";
  check_scalar(name, image);
  const Geometry& grid = image.geometry();
  const auto sigma = per_axis(name, "sigma", options.sigma, grid, 1e30);
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    if (sigma[axis] >= grid.spacing[axis] / 8) continue;
    fail("{}: along {} sigma must be at least {:g}, not {}", name, axis_names[axis],
         grid.spacing[axis] / 8, sigma[axis]);
  }
  // The recursive form takes a pass for each axis, and the components share those along z.
  std::vector<Image> along_z{image};
  if (options.recursive && grid.dimension() == 3) {
    along_z.clear();
    for (const int order : {0, 1, 2}) {
      along_z.push_back(recursive_gaussian(image, {{0, 0, sigma[2]}, {0, 0, order}}));
    }
  }
  std::vector<Image> components;
  for (int a = 0; a < grid.dimension(); ++a) {
    for (int b = a; b < grid.dimension(); ++b) {
      std::array<int, 3> order{};
      ++order[a];
      ++order[b];
      components.push_back(options.recursive
                               ? recursive_gaussian(along_z[order[2]], {{sigma[0], sigma[1], 0},
                                                                        {order[0], order[1], 0}})
                               : gaussian(image, {sigma, order}));
    }
  }
  return compose(name, components);
}

namespace {

const TableEntry hessian_entry{
    {"hessian", "The second derivatives of the smoothed image, per mm²",
     "The components are xx, xy, xz, yy, yz and zz along the image's axes, or in 2D xx, xy and yy. "
     "They are `gaussian`'s derivatives, or with `recursive` those of ITK's "
     "HessianRecursiveGaussianImageFilter. Multiply by sigma² to compare scales. NaN and "
     "infinities spread as they do in those filters."},
    hessian,
    {{"sigma", &HessianOptions::sigma, "mm", "standard deviation"},
     {"recursive", &HessianOptions::recursive, "", "smooth with `recursive_gaussian`"}}};

}  // namespace
}  // namespace voxlane
