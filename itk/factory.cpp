#include "factory.hpp"

#include <cxxabi.h>

#include <mutex>

#include "settings.hpp"
#include "voxlane/error.hpp"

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

itk::ObjectFactoryBase* make_itk_factory() {
  auto* const factory = new Factory;
  for (const auto add :
       {add_smoothing, add_derivatives, add_morphology, add_segmentation, add_resampling}) {
    add(*factory);
  }
  return factory;
}

}  // namespace detail

namespace {

std::mutex registration;

itk::ObjectFactoryBase* linked_factory() {
  static auto* const factory = detail::make_itk_factory();
  return factory;
}

bool is_registered() {
  return std::ranges::count(itk::ObjectFactoryBase::GetRegisteredFactories(), linked_factory()) > 0;
}

}  // namespace

void register_itk_filters() {
  if (!detail::is_our_itk_release()) {
    throw Error(
        std::string("voxlane was built with ITK " ITK_VERSION_STRING ", and this program uses ") +
        itk::Version::GetITKVersion());
  }
  const std::scoped_lock lock(registration);
  if (!is_registered()) itk::ObjectFactoryBase::RegisterFactory(linked_factory());
}

void unregister_itk_filters() {
  const std::scoped_lock lock(registration);
  if (is_registered()) itk::ObjectFactoryBase::UnRegisterFactory(linked_factory());
}

}  // namespace voxlane
