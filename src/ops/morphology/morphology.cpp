// dilate, erode, open, close and top_hat.

#include "voxlane/morphology.hpp"

#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/expression.hpp"
#include "ops/morphology/dilation.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

class Morphology {
 public:
  Morphology(std::string_view name, const Image& image, const MorphologyOptions& options)
      : name_(name), image_(image), shape_(options.shape), foreground_(options.foreground) {
    const Geometry& geometry = image.geometry();
    const int most = shape_ == Shape::box ? 1 << 20 : Dilation::max_row_radius;
    const auto radius = per_axis(name, "radius", options.radius, geometry, most);
    for (int axis = 0; axis < geometry.dimension(); ++axis) {
      // No wider box can tell more voxels apart.
      radius_[axis] = shape_ == Shape::box ? std::min<int64_t>(radius[axis], geometry.size[axis])
                                           : radius[axis];
    }
    if (foreground_) check_holds(name, "foreground", *foreground_, image.type());
  }

  Image once(bool erodes) const { return finished(passes(source(), erodes, 0), erodes); }

  /// ITK lets the first half spread beyond the image, except in a binary opening.
  Image there_and_back(bool opens) const {
    const int growth = opens && foreground_ ? 0 : 1;
    return finished(passes(passes(source(), opens, growth), !opens, -growth), opens);
  }

 private:
  Image source() const { return foreground_ ? image_ == *foreground_ : image_; }

  /// Writes what a binary operation has changed into the image.
  Image finished(const Image& result, bool removes) const {
    if (!foreground_) return result;
    if (removes && *foreground_ == 0)
      fail("{}: foreground cannot be 0, which is what removed voxels become", name_);
    Expression e;
    const int value = e.voxel(image_);
    const int foreground = e.constant(*foreground_, image_.type());
    const int is_set = e.convert(e.voxel(result), image_.type());
    if (removes) {
      const int is_other = e.apply(Opcode::not_equal, value, foreground);
      e.apply(Opcode::masked, value, e.apply(Opcode::add, is_set, is_other));
    } else {
      e.choose(is_set, foreground, value);
    }
    return e.image(name_);
  }

  /// With a `growth` of 1 the result is larger by the radius on each side, and with -1 smaller.
  Image passes(Image image, bool erodes, int growth) const {
    const auto add_pass = [&](const Index& radius) {
      Format format = Format::like(image, image.type());
      Index shift{};
      for (int axis = 0; axis < 3; ++axis) {
        shift[axis] = -growth * radius[axis];
        format.geometry.size[axis] -= 2 * shift[axis];
      }
      image = Node::computing(
          name_, format,
          std::make_unique<Dilation>(shape_, radius, shift, Keys{image.type(), erodes}), {image});
    };
    Index rest = radius_;
    for (int axis = 0; axis < 3 && shape_ == Shape::box; ++axis) {
      while (rest[axis] > Dilation::max_marching_box) {
        Index alone{};
        alone[axis] = axis == 0 ? std::min<int64_t>(rest[0], Dilation::max_row_radius) : rest[axis];
        rest[axis] -= alone[axis];
        add_pass(alone);
      }
    }
    if (rest != Index{}) add_pass(rest);
    return image;
  }

  std::string_view name_;
  Image image_;
  Shape shape_;
  std::optional<double> foreground_;
  Index radius_{};
};

}  // namespace

Image dilate(const Image& image, const MorphologyOptions& options) {
  return Morphology("dilate", image, options).once(false);
}

Image erode(const Image& image, const MorphologyOptions& options) {
  return Morphology("erode", image, options).once(true);
}

Image open(const Image& image, const MorphologyOptions& options) {
  return Morphology("open", image, options).there_and_back(true);
}

Image close(const Image& image, const MorphologyOptions& options) {
  return Morphology("close", image, options).there_and_back(false);
}

Image top_hat(const Image& image, const TopHatOptions& options) {
  const Image smooth =
      Morphology("top_hat", image, {options.radius, options.shape, options.foreground})
          .there_and_back(!options.dark);
  if (options.foreground == 0)
    fail("top_hat: foreground cannot be 0, which marks the unchanged voxels");
  if (!options.foreground)
    return cast(options.dark ? smooth - image : image - smooth, {image.type()});
  const Image changed = (smooth == *options.foreground) != (image == *options.foreground);
  Expression e;
  e.apply(Opcode::masked, e.constant(*options.foreground, image.type()),
          e.convert(e.voxel(changed), image.type()));
  return e.image("top_hat");
}

template <>
struct Value<Shape> : Choice<Shape> {
  static std::vector<std::string_view> names() { return {"ball", "box"}; }
};

namespace {

template <class Options>
std::vector<Key<Options>> morphology_keys(std::vector<Key<Options>> more = {}) {
  more.insert(
      more.begin(),
      {{"radius", &Options::radius, "voxels", "for a ball at most 1024, and slow beyond 12"},
       {"shape", &Options::shape, "", "ITK's ball, or a box that is 2 radius + 1 wide"},
       {"foreground", &Options::foreground, "",
        "only this value grows or shrinks, as in ITK's binary filters"}});
  return more;
}

const std::array morphology_entries{
    TableEntry{{"dilate", "The largest value under a ball or a box",
                "As ITK's GrayscaleDilateImageFilter, which for a mask is binary dilation too. "
                "With `foreground`, as its BinaryDilateImageFilter, for one label among several. "
                "Keeps the type. Infinities count as values; NaN, and what lies beyond the image, "
                "do not. A box costs about the same at any radius."},
               dilate,
               morphology_keys<MorphologyOptions>()},
    TableEntry{{"erode", "The smallest value under a ball or a box",
                "The counterpart of `dilate`; the image's border erodes nothing. With "
                "`foreground`, eroded voxels become 0, where ITK's default is the type's lowest "
                "value. Infinities count as values, and NaN does not."},
               erode,
               morphology_keys<MorphologyOptions>()},
    TableEntry{{"open", "Erode, then dilate: removes small bright things",
                "As ITK's GrayscaleMorphologicalOpeningImageFilter with its safe border: the shape "
                "may stick out of the image. With `foreground`, as its binary opening, in which "
                "the shape's centre may not. An image of one slice is 2D. Infinities count as "
                "values, and NaN does not."},
               open,
               morphology_keys<MorphologyOptions>()},
    TableEntry{{"close", "Dilate, then erode: fills small dark things",
                "As ITK's grey or, with `foreground`, binary closing, with their safe border: "
                "nothing is joined to the image's edge. An image of one slice is 2D. Infinities "
                "count as values, and NaN does not."},
               close,
               morphology_keys<MorphologyOptions>()},
    TableEntry{{"top_hat", "The detail that is smaller than a ball or a box",
                "The image minus its opening, as ITK's WhiteTopHatImageFilter. Keeps the type; a "
                "difference that a signed type cannot hold saturates, where ITK's wraps. With "
                "`foreground`, the voxels that change get that value, and the rest 0. NaN stays "
                "NaN, and an infinity gives infinity or NaN."},
               top_hat,
               morphology_keys<TopHatOptions>(
                   {{"dark", &TopHatOptions::dark, "",
                     "the closing minus the image, as BlackTopHatImageFilter"}})},
};

}  // namespace
}  // namespace voxlane
