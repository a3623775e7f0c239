#include "voxlane/itk/morphology.hpp"

#include <itkBinaryBallStructuringElement.h>
#include <itkFlatStructuringElement.h>

#include "../factory.hpp"

namespace voxlane::detail {
namespace {

template <template <class, class, class> class Filter>
struct With {
  template <class In, class Out>
  using Ball =
      Filter<In, Out,
             itk::BinaryBallStructuringElement<typename In::PixelType, In::ImageDimension>>;
  template <class In, class Out>
  using Flat = Filter<In, Out, itk::FlatStructuringElement<In::ImageDimension>>;

  template <class... Pixels>
  static void add(Factory& factory) {
    (factory.add<Ball, Pixels, Pixels>(), ...);
    (factory.add<Flat, Pixels, Pixels>(), ...);
  }
};

template <class... Pixels>
void add_all_four(Factory& factory) {
  With<BinaryDilateImageFilter>::add<Pixels...>(factory);
  With<BinaryErodeImageFilter>::add<Pixels...>(factory);
  With<GrayscaleDilateImageFilter>::add<Pixels...>(factory);
  With<GrayscaleErodeImageFilter>::add<Pixels...>(factory);
}

}  // namespace

void add_morphology(Factory& factory) {
  add_all_four<std::uint8_t, std::int16_t, std::uint16_t, float>(factory);
}

}  // namespace voxlane::detail
