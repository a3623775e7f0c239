#include "graph/interleave.hpp"

#include "core/types.hpp"
#include "device/cpu/cpu.hpp"

namespace voxlane {
namespace {

template <bool Merge>
void transpose(const Tile& tile, const void* source, void* destination) {
  const int64_t plane = tile.plane_stride();
  const int64_t components = tile.components;
  with_type(tile.type, [&]<class T>(T) {
    const T* from = static_cast<const T*>(source);
    T* to = static_cast<T*>(destination);
    parallel_blocks(Box::whole({tile.box.count(), 1, 1}), {4096, 1, 1}, [=](const Box part) {
      for (int64_t component = 0; component < components; ++component) {
        for (int64_t voxel = part.start[0]; voxel < part.end(0); ++voxel) {
          const int64_t planar = component * plane + voxel;
          const int64_t interleaved = voxel * components + component;
          to[Merge ? interleaved : planar] = from[Merge ? planar : interleaved];
        }
      }
    });
  });
}

}  // namespace

void split_components(const void* interleaved, const Tile& planes) {
  transpose<false>(planes, interleaved, planes.host_at(planes.box.start));
}

void merge_components(const Tile& planes, void* interleaved) {
  transpose<true>(planes, planes.host_at(planes.box.start), interleaved);
}

}  // namespace voxlane
