#include "values.hpp"

namespace voxlane::python {

void bind_algorithms(nb::module_& module) {
  module.def("register_images", [](const Image& fixed, const Image& moving, nb::handle given,
                                   const Context& context) {
    const auto options = load<RegistrationOptions>(given);
    return dump(without_gil([&] { return register_images(fixed, moving, options, context); }));
  });
  module.def("vessels", [](const Image& scan, nb::handle given, const Context& context) {
    const auto options = load<VesselsOptions>(given);
    return dump(without_gil([&] { return vessels(scan, options, context); }));
  });
}

}  // namespace voxlane::python
