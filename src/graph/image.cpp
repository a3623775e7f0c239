// The parts of Image that compute nothing; exec/context.cpp has the rest.

#include "voxlane/image.hpp"

#include "core/check.hpp"
#include "core/grid.hpp"
#include "graph/interleave.hpp"
#include "graph/node.hpp"

namespace voxlane {
namespace {

Image from_host(const std::shared_ptr<const void>& voxels, const Format& format) {
  const Image shared = Node::sharing(format, cpu_device(), voxels);
  if (format.components == 1) return shared;
  const Buffer planes = cpu_device().pool().take(shared.byte_count());
  split_components(voxels.get(), format.tile(planes, format.whole()));
  return Node::holding(format, {format.whole(), planes});
}

}  // namespace

Image::Image(const std::shared_ptr<const void>& voxels, PixelType type, const Geometry& geometry,
             int components)
    : Image(from_host(voxels, {geometry, type, components})) {}

Image stream_in(const VoxelSource& source, PixelType type, const Geometry& geometry,
                int components) {
  if (!source.open) fail("stream_in: the source has no way to open it");
  Store store{Box::whole(geometry.size)};
  store.source = source;
  return Node::holding({geometry, type, components}, std::move(store));
}

const Geometry& Image::geometry() const {
  return node_->format.geometry;
}

PixelType Image::type() const {
  return node_->format.type;
}

int Image::components() const {
  return node_->format.components;
}

std::int64_t Image::byte_count() const {
  return node_->format.bytes_in(node_->format.whole());
}

void Image::check_length(std::size_t values, const Geometry& geometry, int components) {
  check_geometry("image", geometry, components);
  const int64_t needed = geometry.voxel_count() * components;
  if (std::cmp_not_equal(values, needed)) {
    fail("image: its geometry needs {} values, and {} were given", needed, values);
  }
}

void Image::check_type(PixelType asked) const {
  if (asked != type()) {
    fail("to_vector: the image is {}, not {}; cast it first", name_of(type()), name_of(asked));
  }
}

}  // namespace voxlane
