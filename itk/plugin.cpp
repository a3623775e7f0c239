// What ITK loads from a folder in ITK_AUTOLOAD_PATH. It links nothing of ITK's: two releases in one
// process crash as the second one loads.

#include <dlfcn.h>

#include <cstdio>

#include "voxlane/export.hpp"

namespace {

using Load = void* (*)();

Load find_filters() noexcept {
  if (!dlopen(VOXLANE_ITK_COMMON, RTLD_LAZY | RTLD_NOLOAD)) {
    std::fputs("voxlane: the plugin stays off: the program does not use " VOXLANE_ITK_COMMON "\n",
               stderr);
    return nullptr;
  }
  // Never closed, since filters and threads may outlive the factory.
  void* const library = dlopen(VOXLANE_ITK_FILTERS, RTLD_LAZY);
  if (library) return reinterpret_cast<Load>(dlsym(library, "voxlane_itk_load"));
  std::fprintf(stderr, "voxlane: the plugin stays off: %s\n", dlerror());
  return nullptr;
}

const Load filters = find_filters();

}  // namespace

// The only way for a plugin to decline is to have no itkLoad, so that is settled when ITK asks.
extern "C" Load resolve_itk_load() {
  return filters;
}

extern "C" VOXLANE_API void* itkLoad() __attribute__((ifunc("resolve_itk_load")));
