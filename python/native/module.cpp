#include "bindings.hpp"

namespace voxlane::python {
namespace {

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  // A file's name, or text out of a file, need not be UTF-8.
  const auto raise = [](PyObject* type, const std::exception& error) {
    PyErr_SetObject(type, nb::steal(PyUnicode_DecodeFSDefault(error.what())).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const Cancelled& error) {
    // What stopped the work, such as KeyboardInterrupt, is already set.
    if (!PyErr_Occurred()) raise(PyExc_RuntimeError, error);
  } catch (const OutOfMemory& error) {
    raise(PyExc_MemoryError, error);
  } catch (const Error& error) {
    raise(PyExc_ValueError, error);
  }
}

}  // namespace
}  // namespace voxlane::python

NB_MODULE(_core, module) {
  using namespace voxlane::python;
  // Default contexts, and arrays that other libraries hold, may outlive the interpreter.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  module.attr("version") = VOXLANE_VERSION;
  for (const auto bind : {bind_contexts, bind_images, bind_arrays, bind_measures, bind_transforms,
                          bind_algorithms, bind_speckle, bind_rendering, bind_files}) {
    bind(module);
  }
}
