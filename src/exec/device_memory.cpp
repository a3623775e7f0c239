#include "voxlane/device_memory.hpp"

#include "core/check.hpp"
#include "exec/runner.hpp"

namespace voxlane {

Image image_on_device(const std::shared_ptr<const void>& voxels, PixelType type,
                      const Geometry& geometry, int components, const Context& context) {
  Device& device = Runner::of(context).device();
  if (!device.has_addresses()) {
    fail("image_on_device: memory on {} has no addresses", device.info().name);
  }
  return Node::sharing({geometry, type, components}, device, voxels);
}

std::optional<DeviceVoxels> device_voxels(const Image& image) {
  const Buffer& buffer = Node::of(image).voxels.buffer;
  if (!buffer.device || !buffer.device->has_addresses()) return {};
  const bool is_shared = buffer.memory.use_count() > 1;
  void* const address = static_cast<std::byte*>(buffer.memory.get()) + buffer.offset;
  return DeviceVoxels{{buffer.memory, address}, buffer.device->info().name, is_shared};
}

Image duplicate(const Image& image) {
  return Node::pointwise("duplicate", Node::of(image).format, {{Opcode::voxel, image.type()}},
                         {image});
}

void* cuda_stream(const Context& context) {
  return Runner::of(context).device().cuda_stream();
}

void synchronize(const Context& context) {
  Runner::of(context).device().finish_with_others();
}

}  // namespace voxlane
