#include "values.hpp"

namespace voxlane::python {
namespace {

template <class T>
using MapPart = std::optional<nb::ndarray<T, nb::c_contig, nb::device::cpu>>;

template <class T>
Rows<T> rows_of(const MapPart<T>& part) {
  return {part ? part->data() : nullptr};
}

void open_stream(SpeckleStream* self, std::int64_t width, std::int64_t height, nb::handle type_name,
                 nb::handle given, const Context& context) {
  const auto type = load<PixelType>(type_name, "type");
  const auto options = load<SpeckleStreamOptions>(given);
  without_gil([&] { new (self) SpeckleStream(width, height, type, options, context); });
}

/// The package has checked each array's shape.
std::optional<std::int64_t> pull_map(SpeckleStream& stream, const MapPart<float>& contrast,
                                     const MapPart<float>& flow,
                                     const MapPart<std::uint32_t>& colours,
                                     const MapPart<double>& region_flow, double seconds) {
  SpeckleMap map{rows_of(contrast), rows_of(flow), rows_of(colours)};
  if (region_flow) map.region_flow = {region_flow->data(), region_flow->size()};
  return stream.pull(map, {std::chrono::duration<double>(seconds)});
}

}  // namespace

void bind_speckle(nb::module_& module) {
  using nb::arg;
  const auto part = arg().none().noconvert();
  nb::class_<SpeckleStream>(module, "SpeckleStream")
      .def("__init__", open_stream)
      .def(
          "push",
          [](SpeckleStream& self, const HostInput& frame, double seconds) {
            return self.push({frame.data()}, {std::chrono::duration<double>(seconds)});
          },
          WithoutGil())
      .def("pull", pull_map, part, part, part, part, arg(), WithoutGil())
      .def("set_regions",
           [](SpeckleStream& self, nb::handle given) {
             const auto regions = load<std::vector<Region>>(given, "regions");
             without_gil([&] { self.set_regions(regions); });
           })
      .def("set_colour_range", &SpeckleStream::set_colour_range, WithoutGil())
      .def("counts", [](const SpeckleStream& self) { return dump(self.counts()); })
      .def("statistics", [](const SpeckleStream& self) {
        return dump(without_gil([&] { return self.statistics(); }));
      });

  nb::class_<SpeckleCamera>(module, "SpeckleCamera")
      .def("__init__",
           [](SpeckleCamera* self, nb::handle given) {
             new (self) SpeckleCamera(load<SpeckleCameraOptions>(given));
           })
      .def(
          "grab",
          [](const SpeckleCamera& self, std::int64_t number, const HostOutput& frame) {
            self.grab(number, {frame.data()});
          },
          arg(), arg().noconvert(), WithoutGil())
      .def("recording", &SpeckleCamera::recording)
      .def("patches", [](const SpeckleCamera& self, std::int64_t number) {
        return dump(self.patches(number));
      });
}

}  // namespace voxlane::python
