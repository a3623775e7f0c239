#include "voxlane/itk/segmentation.hpp"

#include "../factory.hpp"

namespace voxlane::detail {
namespace {

using std::int16_t, std::int32_t, std::uint16_t, std::uint32_t, std::uint8_t;

template <class In, class Out>
using Components = ConnectedComponentImageFilter<In, Out>;

}  // namespace

void add_segmentation(Factory& factory) {
  factory.add_for_scans<BinaryThresholdImageFilter>();
  factory.add<BinaryThresholdImageFilter, int16_t, uint8_t>();
  factory.add<BinaryThresholdImageFilter, uint16_t, uint8_t>();
  factory.add<BinaryThresholdImageFilter, uint32_t, uint8_t>();
  factory.add<BinaryThresholdImageFilter, float, uint8_t, int16_t, uint16_t>();
  factory.add<BinaryThresholdImageFilter, double, uint8_t>();

  factory.add<Components, uint8_t, uint8_t, uint16_t, uint32_t, int32_t>();
  factory.add<Components, int16_t, int16_t, uint16_t, uint32_t>();
  factory.add<Components, uint16_t, uint16_t, uint32_t>();
  factory.add<Components, uint32_t, uint32_t>();
  factory.add<Components, float, uint32_t>();

  factory.add<SignedMaurerDistanceMapImageFilter, uint8_t, float>();
  factory.add<SignedMaurerDistanceMapImageFilter, int16_t, float>();
  factory.add<SignedMaurerDistanceMapImageFilter, uint16_t, float>();
  factory.add<SignedMaurerDistanceMapImageFilter, float, float>();
}

}  // namespace voxlane::detail
