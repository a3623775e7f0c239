// What ITK loads from a folder in ITK_AUTOLOAD_PATH.

#include <dlfcn.h>

#include <cstdio>

#include "factory.hpp"

namespace {

/// ITK has no way for a plugin to decline.
struct EmptyFactory final : itk::ObjectFactoryBase {
  const char* GetITKSourceVersion() const override { return itk::Version::GetITKSourceVersion(); }
  const char* GetDescription() const override { return "voxlane, built for another ITK"; }
};

const void* library_at(const void* address) {
  Dl_info found{};
  dladdr(address, &found);
  return found.dli_fbase;
}

}  // namespace

extern "C" VOXLANE_API itk::ObjectFactoryBase* itkLoad() {
  // A second copy of ITK, as in a program linked statically, keeps a clock of its own, and
  // pipelines would miss changes.
  const auto* const ours = reinterpret_cast<const void*>(&itk::ObjectFactoryBase::ReHash);
  if (library_at(__builtin_return_address(0)) == library_at(ours) &&
      voxlane::detail::is_our_itk_release()) {
    return voxlane::detail::make_itk_factory();
  }
  std::fputs(
      "voxlane: the plugin stays off: it was built for the shared libraries of "
      "ITK " ITK_VERSION_STRING ", and this program uses another ITK\n",
      stderr);
  return new EmptyFactory;
}
