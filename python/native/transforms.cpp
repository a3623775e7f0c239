#include "values.hpp"

namespace voxlane::python {

void bind_transforms(nb::module_& module) {
  nb::class_<Transform>(module, "Transform")
      .def(nb::init())
      .def_static("affine", Transform::affine)
      .def_static("displacement", Transform::displacement)
      .def_static("bspline", Transform::bspline)
      .def("then", &Transform::then)
      .def("links", [](const Transform& self) { return dump(self.links()); });
  module.def("displacement_field", [](const Transform& transform, nb::handle grid) {
    return displacement_field(transform, load<Geometry>(grid));
  });
  module.def("folds", folds, WithoutGil());
  module.def("invert", [](const Transform& transform, nb::handle grid) {
    return dump(invert(transform, load<Geometry>(grid)));
  });
  module.def("transform_points",
             [](const Transform& transform, nb::handle given, bool back, const Context& context) {
               const auto points = load<std::vector<Point>>(given, "points");
               const auto carry = back ? transform_points_back : transform_points;
               return dump(without_gil([&] { return carry(transform, points, context); }));
             });
}

}  // namespace voxlane::python
