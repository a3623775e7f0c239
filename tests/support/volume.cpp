#include "support/volume.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/types.hpp"

namespace voxlane::test {

double& Volume::at(const Index& voxel, int component) {
  const Index& size = geometry.size;
  return values.at(((voxel[2] * size[1] + voxel[1]) * size[0] + voxel[0]) * components + component);
}

double Volume::at(const Index& voxel, int component) const {
  return const_cast<Volume&>(*this).at(voxel, component);
}

void Volume::each(const std::function<void(const Index&, int)>& body) const {
  for (std::int64_t z = 0; z < geometry.size[2]; ++z) {
    for (std::int64_t y = 0; y < geometry.size[1]; ++y) {
      for (std::int64_t x = 0; x < geometry.size[0]; ++x) {
        for (int component = 0; component < components; ++component) body({x, y, z}, component);
      }
    }
  }
}

Volume Volume::map(PixelType new_type, const std::function<double(double)>& function) const {
  Volume result{geometry, new_type, components};
  std::ranges::transform(values, result.values.begin(), function);
  return result;
}

Image Volume::image() const {
  return with_type(type, [&]<class T>(T) {
    return Image(std::vector<T>(values.begin(), values.end()), geometry, components);
  });
}

Volume Volume::of(const Image& image, const Context& context) {
  return with_type(image.type(), [&]<class T>(T) {
    const std::vector<T> voxels = image.to_vector<T>(context);
    return Volume{
        image.geometry(), image.type(), image.components(), {voxels.begin(), voxels.end()}};
  });
}

Geometry oblique(const Index& size) {
  return {size,
          {0.8, 1.1, 1.7},
          {-12.5, 40, 7.25},
          {2. / 3, -1. / 3, 2. / 3, 2. / 3, 2. / 3, -1. / 3, -1. / 3, 2. / 3, 2. / 3}};
}

Volume noise(const Geometry& geometry, PixelType type, int components, unsigned seed) {
  const auto [lowest, highest] = is_integer(type) ? limits_of(type) : std::pair(-100.0, 100.0);
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> uniform(lowest, highest);
  Volume volume{geometry, type, components};
  for (double& value : volume.values) {
    value = uniform(engine);
    if (is_integer(type)) value = std::round(value);
    if (type == PixelType::float32) value = static_cast<float>(value);
  }
  return volume;
}

Volume row_of(PixelType type, const std::vector<double>& values) {
  return {{.size = {std::ssize(values), 1, 1}}, type, 1, values};
}

}  // namespace voxlane::test
