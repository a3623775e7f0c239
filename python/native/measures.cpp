#include "values.hpp"

namespace voxlane::python {

void bind_measures(nb::module_& module) {
  module.def("summarize", [](const Image& image, const Context& context) {
    return dump(without_gil([&] { return summarize(image, context); }));
  });
  module.def("histogram", [](const Image& image, nb::handle given, const Context& context) {
    const auto options = load<HistogramOptions>(given);
    return dump(without_gil([&] { return histogram(image, options, context); }));
  });
  module.def("measure_labels", [](const Image& labels, const std::optional<Image>& intensity,
                                  const Context& context) {
    return dump(without_gil([&] { return measure_labels(labels, intensity, context); }));
  });
  module.def("otsu_counts", [](const Image& part, nb::handle given, const Context& context) {
    const auto bins = load<OtsuBins>(given);
    return dump(without_gil([&] { return otsu_counts(part, bins, context); }));
  });
  module.def("otsu_level",
             [](const std::vector<std::int64_t>& counts, nb::handle given, const Context& context) {
               const auto bins = load<OtsuBins>(given);
               return without_gil([&] { return otsu_level(counts, bins, context); });
             });
}

}  // namespace voxlane::python
