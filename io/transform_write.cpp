#include <fmt/format.h>

#include "space.hpp"
#include "text.hpp"
#include "transform_hdf5.hpp"
#include "voxlane/io.hpp"
#include "voxlane/measure.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

using io::SavedTransform;

/// Whether a link keeps to the plane S = 0, where the images of 2D files lie.
bool fits_2d(const Transform::Link& link, const Context& context) {
  if (!link.vectors) return std::hypot(link.matrix[6], link.matrix[7], link.translation[2]) < 1e-12;
  if (io::dimension_in_file(link.vectors->geometry()) == 3) return false;
  if (link.vectors->components() == 2) return true;
  const Summary rise = summarize(component(*link.vectors, {2}), context);
  return rise.min == 0 && rise.max == 0;
}

std::string itk_type(std::string_view kind, std::size_t dimension) {
  return fmt::format("{0}Transform_double_{1}_{1}", kind, dimension);
}

SavedTransform saved_affine(const Transform::Link& link, std::size_t dimension) {
  std::vector<double> parameters;
  parameters.reserve(dimension * (dimension + 1));
  for (std::size_t i = 0; i < dimension * dimension; ++i)
    parameters.push_back(link.matrix[i / dimension * 3 + i % dimension]);
  std::copy_n(link.translation.begin(), dimension, std::back_inserter(parameters));
  return {itk_type("Affine", dimension), std::move(parameters), std::vector<double>(dimension)};
}

/// A B-spline lists one component after another, each `layers` times, and a field whole vectors.
template <class Real>
std::vector<Real> listed_vectors(const Image& vectors, bool is_bspline, std::size_t dimension,
                                 std::size_t layers, const Context& context) {
  std::vector values = cast(vectors, {pixel_type_of<Real>()}).template to_vector<Real>(context);
  const std::size_t components = vectors.components();
  if (!is_bspline && components == dimension) return values;
  const std::size_t voxels = values.size() / components;
  const std::size_t count = voxels * layers;
  std::vector<Real> list(count * dimension);
  for (std::size_t c = 0; c < std::min(components, dimension); ++c) {
    for (std::size_t i = 0; i < count; ++i)
      list[is_bspline ? c * count + i : i * dimension + c] = values[i % voxels * components + c];
  }
  return list;
}

SavedTransform saved_vectors(const Image& vectors, bool is_bspline, std::size_t dimension,
                             const Context& context) {
  Geometry grid = vectors.geometry();
  // ITK's B-spline needs four layers. If they are equal it is the same throughout its one cell,
  // which is then just the slice.
  const bool thickens = is_bspline && dimension == 3 && grid.dimension() == 2;
  if (thickens) {
    grid.size[2] = 4;
    for (int i = 0; i < 3; ++i) grid.origin[i] -= 1.5 * grid.spacing[2] * grid.direction[3 * i + 2];
  }
  SavedTransform saved{itk_type(is_bspline ? "BSpline" : "DisplacementField", dimension)};
  const auto fixed = std::back_inserter(saved.fixed);
  std::copy_n(grid.size.begin(), dimension, fixed);
  std::copy_n(grid.origin.begin(), dimension, fixed);
  std::copy_n(grid.spacing.begin(), dimension, fixed);
  for (std::size_t row = 0; row < dimension; ++row)
    std::copy_n(&grid.direction[3 * row], dimension, fixed);
  const std::size_t layers = thickens ? 4 : 1;
  if (vectors.type() == PixelType::float32) {
    saved.parameters = listed_vectors<float>(vectors, is_bspline, dimension, layers, context);
  } else {
    saved.parameters = listed_vectors<double>(vectors, is_bspline, dimension, layers, context);
  }
  return saved;
}

void write_transform_text(const std::vector<SavedTransform>& transforms, io::Output& output) {
  std::string text = "#Insight Transform File V1.0\n";
  const auto flush = [&] {
    output.write(std::as_bytes(std::span(std::as_const(text))));
    text.clear();
  };
  const auto add_list = [&](const char* key, const auto& numbers) {
    text += key;
    for (const double number : numbers) {
      fmt::format_to(std::back_inserter(text), " {}", number);
      if (text.size() > 1 << 20) flush();
    }
    text += '\n';
  };
  for (std::size_t i = 0; i < transforms.size(); ++i) {
    const SavedTransform& saved = transforms[i];
    text += fmt::format("#Transform {}\nTransform: {}\n", i, saved.type);
    if (saved.is("CompositeTransform")) continue;
    std::visit([&](const auto& numbers) { add_list("Parameters:", numbers); }, saved.parameters);
    add_list("FixedParameters:", saved.fixed);
  }
  flush();
}

void write_links(std::vector<Transform::Link> links, bool may_be_2d,
                 const std::filesystem::path& path, const Context& context) {
  const auto writing = [&](const auto& work) { return io::naming_the_file("write", path, work); };
  const std::string extension = io::lower_case(path.extension().string());
  const bool is_text = extension == ".tfm" || extension == ".txt";
  const auto output = writing([&] {
    if (!is_text && extension != ".h5" && extension != ".hdf5")
      io::refuse("a transform is written as .h5, .hdf5, .tfm or .txt");
    return std::make_unique<io::OutputFile>(path);
  });
  const auto is_flat = [&](const Transform::Link& link) { return fits_2d(link, context); };
  const std::size_t dimension = may_be_2d && std::ranges::all_of(links, is_flat) ? 2 : 3;
  std::vector<SavedTransform> all;
  if (links.size() > 1) all.push_back({itk_type("Composite", dimension)});
  // ITK applies the last one first.
  std::ranges::reverse(links);
  for (const Transform::Link& link : links) {
    all.push_back(link.vectors ? saved_vectors(*link.vectors, link.is_bspline, dimension, context)
                               : saved_affine(link, dimension));
  }
  writing([&] {
    for (const SavedTransform& saved : all) saved.expect_finite();
    is_text ? write_transform_text(all, *output) : write_hdf5(all, *output);
    output->commit();
  });
}

}  // namespace

void write_transform(const Transform& transform, const std::filesystem::path& path,
                     const Context& context) {
  const std::vector links = transform.links();
  const auto has_grid = [](const Transform::Link& link) { return link.vectors.has_value(); };
  write_links(links, std::ranges::any_of(links, has_grid), path, context);
}

void write_transform(const Transform& transform, const std::filesystem::path& path,
                     const Geometry& grid, const Context& context) {
  write_links(transform.links(), io::dimension_in_file(grid) == 2, path, context);
}

}  // namespace voxlane
