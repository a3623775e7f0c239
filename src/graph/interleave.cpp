#include "graph/interleave.hpp"

#include "core/types.hpp"

namespace voxlane {
namespace {

template <bool Merge>
void transpose(const Format& format, const void* source, void* destination) {
  const int64_t voxels = format.geometry.voxel_count();
  const int64_t components = format.components;
  with_type(format.type, [&]<class T>(T) {
    const T* from = static_cast<const T*>(source);
    T* to = static_cast<T*>(destination);
    parallel_blocks(Box::whole({voxels, 1, 1}), {4096, 1, 1}, [=](const Box part) {
      for (int64_t component = 0; component < components; ++component) {
        for (int64_t voxel = part.start[0]; voxel < part.end(0); ++voxel) {
          const int64_t planar = component * voxels + voxel;
          const int64_t interleaved = voxel * components + component;
          to[Merge ? interleaved : planar] = from[Merge ? planar : interleaved];
        }
      }
    });
  });
}

}  // namespace

void split_components(const Format& format, const void* interleaved, void* planes) {
  transpose<false>(format, interleaved, planes);
}

void merge_components(const Format& format, const void* planes, void* interleaved) {
  transpose<true>(format, planes, interleaved);
}

}  // namespace voxlane
