#include "support/reference.hpp"

namespace voxlane::test {

double sample(const Volume& volume, Index voxel, int component, std::string_view border,
              double fill) {
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t n = volume.geometry.size[axis];
    std::int64_t& i = voxel[axis];
    while (i < 0 || i >= n) {
      if (border == "constant") return fill;
      if (border == "nearest" || n == 1) {
        i = i < 0 ? 0 : n - 1;
      } else if (border == "wrap") {
        i += i < 0 ? n : -n;
      } else if (border == "reflect") {
        i = i < 0 ? -1 - i : 2 * n - 1 - i;
      } else {
        i = i < 0 ? -i : 2 * n - 2 - i;
      }
    }
  }
  return volume.at(voxel, component);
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
