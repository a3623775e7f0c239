#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "graph/op.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// All about an image but its voxels.
struct Format {
  Geometry geometry;
  PixelType type;
  int components = 1;

  /// The format of `image`, with another type.
  static Format like(const Image& image, PixelType type) {
    return {image.geometry(), type, image.components()};
  }

  int64_t bytes_in(const Box& box) const { return box.count() * components * size_of(type); }
  Box whole() const { return Box::whole(geometry.size); }
  Tile tile(Buffer buffer, const Box& box) const {
    return {std::move(buffer), type, components, box, geometry.size};
  }
};

/// What an Image points at: voxels on some device, or an operation on other nodes.
struct Node {
  Format format;
  Buffer voxels{};
  std::unique_ptr<const Op> op{};
  /// Mutable for the destructor alone.
  mutable std::vector<std::shared_ptr<const Node>> inputs{};

  ~Node();

  static const Node& of(const Image& image) { return *image.node_; }

  /// An image of voxels that exist, laid out as a Tile of the whole image.
  static Image holding(const Format& format, Buffer voxels);

  /// A lazy image. `name` starts the message if no image can have this format.
  static Image computing(std::string_view name, const Format& format, std::unique_ptr<const Op> op,
                         const std::vector<Image>& inputs);
};

}  // namespace voxlane
