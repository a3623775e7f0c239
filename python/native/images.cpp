// Images, and the operations of the table.

#include "values.hpp"

namespace voxlane::python {
namespace {

/// Where a word names a file, its value is a place in `images` or in `transforms`.
Image apply_step(const std::vector<std::string>& words, const std::vector<Image>& images,
                 const std::vector<Transform>& transforms) {
  const auto from = [](const auto& list) {
    return [&list](const std::string& place) { return list.at(std::stoul(place)); };
  };
  return parse_steps(words, from(images), from(transforms))(images.at(0));
}

/// Computes the image into memory that nothing else holds.
Image evaluate_apart(const Image& image, const Context& context) {
  const Image result = image.evaluate(context);
  const std::optional<DeviceVoxels> voxels = device_voxels(result);
  return voxels && voxels->is_shared ? duplicate(result).evaluate(context) : result;
}

}  // namespace

void bind_images(nb::module_& module) {
  nb::class_<Image>(module, "Image")
      .def("geometry", [](const Image& self) { return dump(self.geometry()); })
      .def("type", [](const Image& self) { return name_of(self.type()); })
      .def("is_3d", [](const Image& self) { return self.geometry().dimension() == 3; })
      .def("components", &Image::components)
      .def("evaluate", &Image::evaluate, WithoutGil())
      .def("evaluate_apart", evaluate_apart, WithoutGil())
      .def("with_geometry", [](const Image& self, nb::handle geometry) {
        return with_geometry(self, load<Geometry>(geometry));
      });
  module.def("evaluate", evaluate, WithoutGil());

  module.def("operations", [] { return dump(operations()); });
  module.def("split_steps", split_steps);
  module.def("check_steps", [](const std::vector<std::string>& words) {
    parse_steps(
        words, [](const std::string&) { return blank<Image>(); },
        [](const std::string&) { return Transform(); });
  });
  module.def("apply", apply_step, WithoutGil());
  module.def("pyramid", [](const Image& image, int levels) { return pyramid(image, {levels}); });
  module.def("run_kernel",
             [](const Image& image, const std::string& source, const std::optional<Image>& with,
                const std::vector<double>& parameters, const std::array<int, 3>& radius) {
               return run_kernel(image, {source, with, parameters, radius});
             });
  module.def("region_needed", [](const Image& result, const Image& input) {
    return dump(region_needed(result, input));
  });
}

}  // namespace voxlane::python
