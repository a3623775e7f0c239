#include "values.hpp"

namespace voxlane::python {

void bind_rendering(nb::module_& module) {
  module.def("transfer_presets", transfer_presets);
  module.def("transfer_preset",
             [](const std::string& name, const Image& image, const Context& context) {
               return dump(without_gil([&] { return transfer_preset(name, image, context); }));
             });
  module.def("camera_from", [](const std::string& side) { return dump(camera_from(side)); });
  nb::class_<Renderer>(module, "Renderer")
      .def(nb::init<const Image&, const std::optional<Image>&, const Context&>(), WithoutGil())
      .def("render", [](const Renderer& self, nb::handle given) {
        const auto options = load<RenderOptions>(given);
        return without_gil([&] { return self.render(options); });
      });
}

}  // namespace voxlane::python
