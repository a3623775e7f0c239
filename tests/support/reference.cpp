#include "support/reference.hpp"

namespace voxlane::test {
namespace {

/// One step of an index back towards an axis of n voxels.
std::int64_t step_inwards(std::int64_t i, std::int64_t n, std::string_view border) {
  if (border == "nearest" || n == 1) return i < 0 ? 0 : n - 1;
  if (border == "wrap") return i < 0 ? i + n : i - n;
  if (border == "reflect") return i < 0 ? -1 - i : 2 * n - 1 - i;
  return i < 0 ? -i : 2 * n - 2 - i;
}

}  // namespace

double sample(const Volume& volume, Index voxel, int component, std::string_view border,
              double fill) {
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t n = volume.geometry.size[axis];
    while (voxel[axis] < 0 || voxel[axis] >= n) {
      if (border == "constant") return fill;
      voxel[axis] = step_inwards(voxel[axis], n, border);
    }
  }
  return volume.at(voxel, component);
}

void for_each_offset(const Index& radius, const std::function<void(const Index&)>& body) {
  for (std::int64_t z = -radius[2]; z <= radius[2]; ++z) {
    for (std::int64_t y = -radius[1]; y <= radius[1]; ++y) {
      for (std::int64_t x = -radius[0]; x <= radius[0]; ++x) body({x, y, z});
    }
  }
}

Volume convolve(const Volume& volume, const std::array<std::vector<double>, 3>& kernels,
                std::string_view border) {
  Volume result = volume;
  result.type = filtered_type(volume.type);
  for (int axis = 0; axis < volume.geometry.dimension(); ++axis) {
    const std::vector<double>& kernel = kernels[axis];
    if (kernel.empty()) continue;
    const Volume source = result;
    result.each([&](const Index& voxel, int component) {
      double sum = 0;
      for (std::int64_t k = 0; k < std::ssize(kernel); ++k) {
        Index from = voxel;
        from[axis] -= k - std::ssize(kernel) / 2;
        sum += kernel[k] * sample(source, from, component, border);
      }
      result.at(voxel, component) = sum;
    });
  }
  return result;
}

PixelType filtered_type(PixelType type) {
  return type == PixelType::float64 ? type : PixelType::float32;
}

}  // namespace voxlane::test
