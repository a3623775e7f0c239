#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "voxlane/context.hpp"
#include "voxlane/export.hpp"
#include "voxlane/geometry.hpp"
#include "voxlane/pixel_type.hpp"

namespace voxlane {

struct Node;

/// An immutable image, cheap to copy. Operations check their arguments and describe the result;
/// nothing is computed until voxels are asked for.
///
/// In the caller's memory x runs fastest, and the components of a voxel lie side by side.
class VOXLANE_API Image {
 public:
  /// Shares `voxels`, which must not change while this image or one made from it lives.
  Image(const std::shared_ptr<const void>& voxels, PixelType type, const Geometry& geometry,
        int components = 1);

  template <class T>
  Image(std::vector<T> voxels, const Geometry& geometry, int components = 1)
      : Image(share(std::move(voxels), geometry, components), pixel_type_of<T>(), geometry,
              components) {}

  // No move operations: a moved-from image stays valid.
  Image(const Image&) = default;
  Image& operator=(const Image&) = default;
  ~Image() = default;

  const Geometry& geometry() const;
  PixelType type() const;
  int components() const;
  std::int64_t byte_count() const;

  /// Computes the image and leaves it on the context's device, where later work finds it. What is
  /// too large for the memory budget is left in host memory, or in a temporary file.
  Image evaluate(const Context& context = {}) const;

  /// Computes the image into `destination`, which must be byte_count() long. It may be the memory
  /// of an image that this one is made from.
  void copy_to(std::span<std::byte> destination, const Context& context = {}) const;

  /// Computes the image. T must be its pixel type: `cast` converts.
  template <class T>
  std::vector<T> to_vector(const Context& context = {}) const {
    check_type(pixel_type_of<T>());
    std::vector<T> voxels(static_cast<std::size_t>(byte_count()) / sizeof(T));
    copy_to(std::as_writable_bytes(std::span(voxels)), context);
    return voxels;
  }

 private:
  friend struct Node;
  explicit Image(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  template <class T>
  static std::shared_ptr<const void> share(std::vector<T> voxels, const Geometry& geometry,
                                           int components) {
    check_length(voxels.size(), geometry, components);
    const auto owner = std::make_shared<const std::vector<T>>(std::move(voxels));
    return {owner, owner->data()};
  }

  static void check_length(std::size_t values, const Geometry& geometry, int components);
  void check_type(PixelType asked) const;

  std::shared_ptr<const Node> node_;
};

/// As Image::evaluate, for several images at once: what they share is uploaded and computed once.
VOXLANE_API std::vector<Image> evaluate(const std::vector<Image>& images,
                                        const Context& context = {});

}  // namespace voxlane
