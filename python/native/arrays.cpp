// Between images and the arrays of other libraries.

#include <nanobind/stl/pair.h>

#include "values.hpp"

namespace voxlane::python {
namespace {

using AnyInput = nb::ndarray<nb::ro, nb::c_contig>;

nb::dlpack::dtype dlpack_type(PixelType type) {
  using enum nb::dlpack::dtype_code;
  const char letter = name_of(type).front();
  const auto code = letter == 'f' ? Float : (letter == 'u' ? UInt : Int);
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

void check_bytes(std::size_t given, std::int64_t needed) {
  if (std::cmp_not_equal(given, needed)) {
    throw Error(fmt::format("the array has {} bytes, where {} are needed", given, needed));
  }
}

/// An array on CUDA has a plane for each component, and comes with its device's context.
Image share_array(const AnyInput& array, nb::handle type_name, nb::handle grid, int components,
                  const std::optional<Context>& cuda) {
  const auto type = load<PixelType>(type_name);
  const auto geometry = load<Geometry>(grid);
  check_bytes(array.nbytes(), geometry.voxel_count() * components * size_of(type));
  const std::shared_ptr<const void> voxels(std::make_shared<AnyInput>(array), array.data());
  if (cuda) return image_on_device(voxels, type, geometry, components, *cuda);
  if (components == 1) return {voxels, type, geometry};
  return without_gil([&] { return Image(voxels, type, geometry, components); });
}

/// Serves the one region of a large image that is at hand.
class RegionReader final : public VoxelReader {
 public:
  RegionReader(std::shared_ptr<const HostInput> voxels, const Region& region, const Index& extent,
               std::int64_t voxel_bytes)
      : voxels_(std::move(voxels)), region_(region), extent_(extent), voxel_bytes_(voxel_bytes) {}

  void read(std::int64_t first, std::span<std::byte> voxels) override {
    const auto& [start, size] = region_;
    while (!voxels.empty()) {
      const Index at{first % extent_[0], first / extent_[0] % extent_[1],
                     first / extent_[0] / extent_[1]};
      const std::int64_t length = std::min(std::ssize(voxels) / voxel_bytes_, extent_[0] - at[0]);
      std::int64_t offset = 0;
      for (int axis = 2; axis >= 0; --axis) {
        const std::int64_t place = at[axis] - start[axis];
        if (place < 0 || place + (axis == 0 ? length : 1) > size[axis]) {
          throw Error(
              "this image has no voxels: it belongs to a function that was given to `run`, "
              "which cannot keep its images, and under voxlane.dask cannot look at them");
        }
        offset = offset * size[axis] + place;
      }
      const auto* const from = static_cast<const std::byte*>(voxels_->data());
      std::memcpy(voxels.data(), from + offset * voxel_bytes_, length * voxel_bytes_);
      voxels = voxels.subspan(length * voxel_bytes_);
      first += length;
    }
  }

 private:
  std::shared_ptr<const HostInput> voxels_;
  Region region_;
  Index extent_;
  std::int64_t voxel_bytes_;
};

Image share_region(const HostInput& array, nb::handle type_name, nb::handle grid, int components,
                   nb::handle part) {
  const auto type = load<PixelType>(type_name);
  const auto geometry = load<Geometry>(grid);
  const auto region = load<Region>(part);
  const std::int64_t voxel_bytes = components * size_of(type);
  check_bytes(array.nbytes(), Geometry{.size = region.size}.voxel_count() * voxel_bytes);
  const auto open = [=, voxels = std::make_shared<const HostInput>(array)] {
    return std::make_unique<RegionReader>(voxels, region, geometry.size, voxel_bytes);
  };
  return stream_in({open}, type, geometry, components);
}

void copy_to_array(const Image& image, const HostOutput& array, const Context& context) {
  image.copy_to({static_cast<std::byte*>(array.data()), array.nbytes()}, context);
}

/// Memory that another library uses. That library may let go while its kernels are still queued.
class Loan {
 public:
  Loan(std::shared_ptr<void> memory, Context context)
      : memory_(std::move(memory)), context_(std::move(context)) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  ~Loan() {
    try {
      if (cuda_stream(context_)) without_gil([&] { synchronize(context_); });
    } catch (const Error&) {
      // The device is lost, and its memory with it.
    }
  }

 private:
  std::shared_ptr<void> memory_;
  Context context_;
};

/// `shape` is the array's, with any components last. `context` is of the image's device.
nb::ndarray<nb::array_api> lend_voxels(const Image& image, const std::vector<std::size_t>& shape,
                                       const Context& context, int device_type, int device_id) {
  const std::optional<DeviceVoxels> voxels = device_voxels(image);
  if (!voxels) throw Error("the image's voxels are not on a device");
  std::vector<std::int64_t> strides(shape.size(), image.geometry().voxel_count());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size() - (image.components() > 1 ? 1 : 0); axis-- > 0;) {
    strides[axis] = std::exchange(stride, stride * static_cast<std::int64_t>(shape[axis]));
  }
  return {voxels->address.get(), shape.size(),
          shape.data(),          owner_of(new Loan(voxels->address, context)),
          strides.data(),        dlpack_type(image.type()),
          device_type,           device_id};
}

/// Sets DLPACK_FLAG_BITMASK_IS_COPIED, where the capsule's version has flags.
nb::capsule marked_as_copy(const nb::capsule& capsule) {
  struct VersionedHead {
    std::uint32_t major, minor;
    void *owner, *deleter;
    std::uint64_t flags;
  };
  if (std::string_view(capsule.name()) == "dltensor_versioned") {
    static_cast<VersionedHead*>(capsule.data())->flags |= 2U;
  }
  return capsule;
}

std::optional<std::pair<std::string, bool>> place_of(const Image& image) {
  const std::optional<DeviceVoxels> voxels = device_voxels(image);
  if (!voxels) return {};
  return std::pair(voxels->device, voxels->is_shared);
}

}  // namespace

void bind_arrays(nb::module_& module) {
  using nb::arg;
  module.def("share_array", share_array, arg().noconvert(), arg(), arg(), arg(), arg().none());
  module.def("share_region", share_region, arg().noconvert(), arg(), arg(), arg(), arg());
  module.def("copy_to", copy_to_array, arg(), arg().noconvert(), arg(), WithoutGil());
  module.def("lend", lend_voxels);
  module.def("marked_as_copy", marked_as_copy);
  module.def("place_of", place_of);
}

}  // namespace voxlane::python
