#pragma once

// voxlane._core is thin: the package's Python has the signatures, the docstrings and the arrays.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "voxlane/voxlane.hpp"

namespace voxlane::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// For a call that also makes or reads Python objects.
template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

/// Arguments of these types are marked noconvert, so that nanobind never works on a copy.
using HostInput = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using HostOutput = nb::ndarray<nb::c_contig, nb::device::cpu>;

template <class T>
nb::capsule owner_of(T* owned) {
  return {owned, [](void* pointer) noexcept { delete static_cast<T*>(pointer); }};
}

void bind_contexts(nb::module_& module);
void bind_images(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_measures(nb::module_& module);
void bind_transforms(nb::module_& module);
void bind_algorithms(nb::module_& module);
void bind_speckle(nb::module_& module);
void bind_rendering(nb::module_& module);
void bind_files(nb::module_& module);

}  // namespace voxlane::python
