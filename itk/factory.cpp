#include "factory.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <itkVersion.h>

#include <mutex>

#include "settings.hpp"

namespace voxlane {
namespace detail {
namespace {

class Maker final : public itk::CreateObjectFunctionBase {
 public:
  explicit Maker(itk::LightObject::Pointer (*make)()) : make_(make) {}
  itk::LightObject::Pointer CreateObject() override { return make_(); }

 private:
  itk::LightObject::Pointer (*make_)();
};

/// A mangled name up to its template arguments.
std::string_view template_of(std::string_view name) {
  return name.substr(0, name.find("ImageFilterI"));
}

}  // namespace

const char* Factory::GetITKSourceVersion() const {
  return ITK_SOURCE_VERSION;
}

void Factory::add(const std::type_info& stock, const std::type_info& ours,
                  itk::LightObject::Pointer (*make)()) {
  auto* const maker = new Maker(make);
  RegisterOverride(stock.name(), ours.name(), GetDescription(), true, maker);
  maker->UnRegister();
  if (is_on("VOXLANE_LOG")) templates_.emplace(template_of(stock.name()));
}

itk::LightObject::Pointer Factory::CreateObject(const char* mangled_name) {
  itk::LightObject::Pointer object = ObjectFactoryBase::CreateObject(mangled_name);
  if (!object && templates_.contains(template_of(mangled_name))) {
    const std::unique_ptr<char, void (*)(void*)> name(
        abi::__cxa_demangle(mangled_name, nullptr, nullptr, nullptr), std::free);
    log(name ? name.get() : mangled_name, "stays ITK's: there is no override for these types");
  }
  return object;
}

}  // namespace detail

namespace {

std::mutex registration;

/// It keeps its first reference, and so lives to the end.
itk::ObjectFactoryBase* make_factory() {
  auto* const factory = new detail::Factory;
  for (const auto add :
       {detail::add_smoothing, detail::add_derivatives, detail::add_flow, detail::add_morphology,
        detail::add_segmentation, detail::add_resampling}) {
    add(*factory);
  }
  return factory;
}

itk::ObjectFactoryBase* linked_factory() {
  static auto* const factory = make_factory();
  return factory;
}

const void* library_at(const void* address) {
  Dl_info found{};
  dladdr(address, &found);
  return found.dli_fbase;
}

bool is_registered() {
  return std::ranges::count(itk::ObjectFactoryBase::GetRegisteredFactories(), linked_factory()) > 0;
}

}  // namespace

void register_itk_filters() {
  const std::scoped_lock lock(registration);
  if (!is_registered()) itk::ObjectFactoryBase::RegisterFactory(linked_factory());
}

void unregister_itk_filters() {
  const std::scoped_lock lock(registration);
  if (is_registered()) itk::ObjectFactoryBase::UnRegisterFactory(linked_factory());
}

/// The plugin's itkLoad.
extern "C" VOXLANE_API itk::ObjectFactoryBase* voxlane_itk_load() {
  const auto* const ours = reinterpret_cast<const void*>(&itk::ObjectFactoryBase::ReHash);
  if (library_at(__builtin_return_address(0)) == library_at(ours)) return make_factory();
  // Another copy of ITK keeps a clock of its own, and its pipelines would miss changes.
  std::fputs("voxlane: the plugin stays off for a second copy of ITK in this program\n", stderr);
  return new detail::Factory;
}

}  // namespace voxlane
