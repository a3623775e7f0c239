#pragma once

#include <itkImage.h>
#include <itkObjectFactoryBase.h>

#include <set>
#include <string>

namespace voxlane::detail {

/// Makes voxlane's filters where a program asks for ITK's.
class Factory final : public itk::ObjectFactoryBase {
 public:
  const char* GetITKSourceVersion() const override;
  const char* GetDescription() const override { return "voxlane's filters"; }

  template <class Filter>
  void add() {
    add(typeid(typename Filter::Superclass), typeid(Filter),
        [] { return itk::LightObject::Pointer(Filter::New().GetPointer()); });
  }

  /// In 2D and 3D, from `In` to each of `Outs`.
  template <template <class, class> class Filter, class In, class... Outs>
  void add() {
#ifdef __clang_analyzer__
    // The linter would take minutes over the other instances, which have the same code.
    if constexpr (std::is_same_v<In, float>)
      (add<Filter<itk::Image<In, 3>, itk::Image<Outs, 3>>>(), ...);
#else
    (add<Filter<itk::Image<In, 2>, itk::Image<Outs, 2>>>(), ...);
    (add<Filter<itk::Image<In, 3>, itk::Image<Outs, 3>>>(), ...);
#endif
  }

  /// The types that scans come in, each to itself and to float.
  template <template <class, class> class Filter>
  void add_for_scans() {
    add<Filter, float, float>();
    add<Filter, std::uint8_t, std::uint8_t, float>();
    add<Filter, std::int16_t, std::int16_t, float>();
    add<Filter, std::uint16_t, std::uint16_t, float>();
    add<Filter, double, double>();
  }

 private:
  void add(const std::type_info& stock, const std::type_info& ours,
           itk::LightObject::Pointer (*make)());
  itk::LightObject::Pointer CreateObject(const char* mangled_name) override;

  /// The mangled names of the stock templates, for the log.
  std::set<std::string, std::less<>> templates_;
};

// Each has a file, so that they compile side by side.
void add_smoothing(Factory& factory);
void add_derivatives(Factory& factory);
void add_flow(Factory& factory);
void add_morphology(Factory& factory);
void add_segmentation(Factory& factory);
void add_resampling(Factory& factory);

}  // namespace voxlane::detail
