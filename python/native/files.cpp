#include "values.hpp"

namespace voxlane::python {

void bind_files(nb::module_& module) {
  using Path = std::filesystem::path;
  module.def("read", [](const Path& path, bool streamed, nb::handle given) {
    const auto options = load<ReadOptions>(given);
    return without_gil(
        [&] { return streamed ? read_streamed(path, options) : read(path, options); });
  });
  module.def("list_series",
             [](const Path& path) { return dump(without_gil([&] { return list_series(path); })); });
  module.def("write", write, WithoutGil());
  module.def("read_transform", read_transform, WithoutGil());
  module.def(
      "write_transform",
      [](const Transform& transform, const Path& path, nb::handle given, const Context& context) {
        const auto grid = load<std::optional<Geometry>>(given);
        without_gil([&] {
          grid ? write_transform(transform, path, *grid, context)
               : write_transform(transform, path, context);
        });
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("read_transfer_function",
             [](const Path& path) { return dump(read_transfer_function(path)); });
  module.def("write_vessels", [](nb::handle given, const Path& folder, const std::string& title,
                                 const Context& context) {
    const auto found = load<Vessels>(given);
    without_gil([&] { write_vessels(found, folder, title, context); });
  });
  module.def(
      "write_registration", [](nb::handle given, const Path& folder, const std::string& fixed_name,
                               const std::string& moving_name, const Context& context) {
        const auto found = load<Registration>(given);
        return without_gil(
            [&] { return write_registration(found, folder, fixed_name, moving_name, context); });
      });
}

}  // namespace voxlane::python
