#include "device/gpu.hpp"

#include "core/stopwatch.hpp"

namespace voxlane {

Tile Gpu::scratch(PixelType type, const Index& size) {
  const Box box = Box::whole(size);
  return {scratch_.split_off(box.count() * size_of(type)), type, 1, box, size};
}

void Gpu::run(Launch launch) {
  const Stopwatch compiling;
  launch.load(device_);
  statistics_.compile_seconds += compiling.seconds();
  statistics_.kernel_launches += launch.queue(device_.kernel_queue());
}

}  // namespace voxlane
