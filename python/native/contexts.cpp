#include <nanobind/stl/function.h>

#include <chrono>

#include "values.hpp"

namespace voxlane::python {
namespace {

using Listener = std::function<void(double)>;

/// Taking the GIL from a busy thread costs 5 ms, so signals are not looked at on every report.
bool is_time_for_signals() {
  using namespace std::chrono;
  thread_local steady_clock::time_point last;
  const auto now = steady_clock::now();
  if (now - last < 100ms) return false;
  last = now;
  return true;
}

/// False leaves an exception set on this thread, which the call raises once it has unwound.
bool goes_on(const Listener& listener, double done) {
  if (!listener && !is_time_for_signals()) return true;
  const nb::gil_scoped_acquire gil;
  if (PyErr_Occurred() || PyErr_CheckSignals() != 0) return false;
  try {
    if (listener) listener(done);
    return true;
  } catch (nb::python_error& error) {
    error.restore();
    return false;
  }
}

void open_context(Context* self, const std::string& device, std::int64_t memory, int threads,
                  const Listener& progress, const decltype(ContextOptions::explain)& explain) {
  new (self) Context({device, memory, threads, std::bind_front(goes_on, progress), explain});
}

nb::ndarray<nb::numpy, std::uint8_t> pinned_bytes(const Context& context, std::int64_t bytes) {
  auto* const memory = new std::shared_ptr<void>(context.allocate_pinned(bytes));
  return {memory->get(), {static_cast<std::size_t>(bytes)}, owner_of(memory)};
}

}  // namespace

void bind_contexts(nb::module_& module) {
  using nb::arg;
  module.def("devices", [] { return dump(without_gil(devices)); });
  nb::class_<Context>(module, "Context")
      .def("__init__", open_context, arg("device"), arg("memory"), arg("threads"),
           arg("progress").none(), arg("explain").none(), WithoutGil())
      .def("device", [](const Context& self) { return dump(self.device()); })
      .def("threads", &Context::threads)
      .def("statistics", [](const Context& self) { return dump(self.statistics()); })
      .def("pinned_bytes", pinned_bytes)
      .def("cuda_stream",
           [](const Context& self) { return reinterpret_cast<std::uintptr_t>(cuda_stream(self)); })
      .def("synchronize", synchronize, WithoutGil());
}

}  // namespace voxlane::python
