#include "../factory.hpp"
#include "voxlane/itk/resample.hpp"

namespace voxlane::detail {

void add_resampling(Factory& factory) {
  factory.add_for_scans<ResampleImageFilter>();
  factory.add<ResampleImageFilter, float, std::uint8_t>();
  factory.add<ResampleImageFilter, std::uint32_t, std::uint32_t>();
}

}  // namespace voxlane::detail
