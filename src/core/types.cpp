#include "core/types.hpp"

#include <array>
#include <limits>

namespace voxlane {

std::string_view name_of(PixelType type) {
  constexpr std::array names{"uint8",  "int8",  "uint16",  "int16",
                             "uint32", "int32", "float32", "float64"};
  return names.at(static_cast<std::size_t>(type));
}

std::int64_t size_of(PixelType type) {
  return with_type(type, [](auto zero) { return std::int64_t{sizeof zero}; });
}

std::pair<double, double> limits_of(PixelType type) {
  return with_type(type, []<class T>(T) {
    return std::pair<double, double>(std::numeric_limits<T>::lowest(),
                                     std::numeric_limits<T>::max());
  });
}

}  // namespace voxlane
