#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/formula.hpp"
#include "graph/loop.hpp"
#include "graph/op.hpp"
#include "graph/store.hpp"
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

  int64_t voxel_bytes() const { return components * size_of(type); }
  int64_t bytes_in(const Box& box) const { return box.count() * voxel_bytes(); }
  Box whole() const { return Box::whole(geometry.size); }
  Tile tile(Buffer buffer, const Box& box) const {
    return {std::move(buffer), type, components, box, geometry.size};
  }
};

/// What an Image points at: voxels in a store, or an op, a formula or a loop of other nodes.
struct Node {
  Format format;
  std::string name{};
  Store voxels{};
  std::shared_ptr<const Op> op{};
  Formula formula{};
  Loop loop{};
  // Mutable for the destructor alone.
  mutable std::vector<std::shared_ptr<const Node>> inputs{};
  /// Another way to the same bits, which takes more passes but smaller tiles.
  mutable std::shared_ptr<const Node> tiled_form{};
  /// Makes such a form from `inputs`, where it takes a look at their voxels to know the boxes.
  using TiledFormMaker = std::function<Image(const std::vector<Image>& inputs, const Context&)>;
  TiledFormMaker make_tiled_form{};

  ~Node();

  static const Node& of(const Image& image) { return *image.node_; }

  /// An image of voxels that exist.
  static Image holding(const Format& format, Store voxels);

  /// The same for the caller's memory, which is checked.
  static Image sharing(const Format& format, Device& device,
                       const std::shared_ptr<const void>& planes);

  /// A lazy image. `name` starts the message if no image can have this format.
  static Image computing(std::string_view name, const Format& format, std::unique_ptr<const Op> op,
                         const std::vector<Image>& inputs);
  static Image pointwise(std::string_view name, const Format& format, Formula formula,
                         const std::vector<Image>& inputs);
  static Image looping(std::string_view name, const Format& format, Loop loop,
                       const std::vector<Image>& inputs);

  static Image with_tiled_form(const Image& image, const Image& tiled_form);
  static Image with_tiled_form(const Image& image, TiledFormMaker make);

  std::vector<Image> input_images() const;

 private:
  static std::shared_ptr<Node> make(std::string_view name, const Format& format,
                                    const std::vector<Image>& inputs);
};

}  // namespace voxlane
