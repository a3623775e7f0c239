// The field is a convolution, done by the transforms of line_transform.hpp: along z and y, there
// and back along x, and back along y and z. With z outermost, the largest images lie between steps
// that work slice by slice, so under a budget they are never whole.

#include <ranges>

#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/field/line_transform.hpp"
#include "ops/field/weights.hpp"
#include "ops/text/table.hpp"
#include "voxlane/convolve.hpp"

namespace voxlane {
namespace {

constexpr const char* field_name = "vector_field_convolution";

/// The transforms along one axis.
class FieldAxis {
 public:
  FieldAxis(int axis, int64_t extent, int64_t reach, PixelType real)
      : axis_(axis),
        extent_(extent),
        length_(checked_length(extent + reach)),
        factors_(line_factors(length_, real)) {}

  int64_t length() const { return length_; }

  Image forward(const Image& image) const { return step(Kind::forward, 2 * length_, {image}); }
  Image spectrum_of(const Image& weights) const { return step(Kind::weights, length_, {weights}); }
  Image back(const Image& spectrum) const { return step(Kind::back, extent_, {spectrum}); }

  Image filter(const Image& image, const Image& weights) const {
    return step(Kind::filter, extent_, {image, weights});
  }

 private:
  using Kind = LineTransform::Kind;

  int64_t checked_length(int64_t values) const {
    // The factors are an image too, twice as long as a padded line.
    constexpr int64_t most = max_axis_size / 2;
    if (values > most) {
      fail("{}: along {}, the image and the field's reach come to {} voxels, and at most {} fit",
           field_name, axis_names[axis_], values, most);
    }
    return line_length_for(values);
  }

  /// The result has `size` voxels along the axis.
  Image step(Kind kind, int64_t size, std::vector<Image> inputs) const {
    Format format{inputs.front().geometry(), factors_.type(), inputs.back().components()};
    format.geometry.size[axis_] = size;
    inputs.insert(inputs.begin() + 1, factors_);
    return Node::computing(field_name, format,
                           std::make_unique<LineTransform>(kind, axis_, length_, format.type),
                           inputs);
  }

  int axis_;
  int64_t extent_;
  int64_t length_;
  Image factors_;
};

}  // namespace

Image vector_field_convolution(const Image& image, const VectorFieldConvolutionOptions& options) {
  check_scalar(field_name, image);
  check_finite(field_name, "exponent", options.exponent);
  check_not_negative(field_name, "exponent", options.exponent);
  if (options.cutoff) check_positive(field_name, "cutoff", *options.cutoff);
  const Geometry& geometry = image.geometry();
  const PixelType real = filter_real(image.type());
  const FieldCutoff cutoff(geometry, options.cutoff);
  const auto [x, y, z] = cutoff.reach;

  const FieldAxis rows(0, geometry.size[0], x, real);
  double scale = 1 / static_cast<double>(rows.length());
  std::vector<FieldAxis> others;
  for (const int axis : {2, 1}) {
    if (cutoff.reach[axis] == 0) continue;
    others.emplace_back(axis, geometry.size[axis], cutoff.reach[axis], real);
    scale /= static_cast<double>(others.back().length());
  }

  Image weights = Node::computing(
      "field_weights", {{.size = {x + 1, y + 1, z + 1}}, real, geometry.dimension()},
      std::make_unique<FieldWeights>(geometry, cutoff, options.exponent, scale), {});
  Image field = image;
  for (const FieldAxis& axis : others) {
    weights = axis.spectrum_of(weights);
    field = axis.forward(field);
  }
  field = rows.filter(field, rows.spectrum_of(weights));
  for (const FieldAxis& axis : others | std::views::reverse) field = axis.back(field);
  return field;
}

namespace {

const TableEntry field_entry{
    {field_name, "The pull of all other voxels on each, as a vector image",
     "At x, the sum over all other voxels p of I(p) (p - x) / |p - x|^exponent, with positions in "
     "mm. The components lie along the image's axes, and a 2D image gives two. Nothing lies beyond "
     "the edge, and the sum is not multiplied by a voxel's volume. It is done by FFT, so the error "
     "is spread evenly and a zero does not stay exactly 0: it is about 1e-6 (1e-14 in float64) of "
     "the field's largest magnitude, and more if the voxels' pulls cancel everywhere. One NaN or "
     "infinity can spoil the whole result, even beyond the cutoff."},
    vector_field_convolution,
    {{"exponent", &VectorFieldConvolutionOptions::exponent, "",
      "at least 0; with 2 a pull falls as 1 / distance, and with 3 as gravity does"},
     {"cutoff", &VectorFieldConvolutionOptions::cutoff, "mm",
      "voxels further apart than this do not count"}}};

}  // namespace
}  // namespace voxlane
