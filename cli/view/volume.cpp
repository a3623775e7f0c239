#include "volume.hpp"

#include <algorithm>
#include <cmath>

#include "voxlane/error.hpp"

namespace voxlane::viewer {
namespace {

Image grey_of(const Image& image, bool is_colour) {
  if (image.components() == 1) return image;
  const auto part = [&](int index) { return component(image, {index}); };
  if (is_colour) return (part(0) + part(1) + part(2)) / 3;
  Image squares = part(0) * part(0);
  for (int i = 1; i < image.components(); ++i) squares = squares + part(i) * part(i);
  return square_root(squares);
}

Geometry grid_of(const Plane& plane) {
  const auto length = [](const Point& step) { return std::hypot(step[0], step[1], step[2]); };
  const auto& [origin, right, down, width, height] = plane;
  const Point normal{right[1] * down[2] - right[2] * down[1],
                     right[2] * down[0] - right[0] * down[2],
                     right[0] * down[1] - right[1] * down[0]};
  if (length(normal) == 0) throw Error("right and down must span a plane");
  Geometry grid{{width, height, 1}, {length(right), length(down), 1}, origin};
  for (std::size_t row = 0; row < 3; ++row) {
    grid.direction[3 * row] = right[row] / length(right);
    grid.direction[3 * row + 1] = down[row] / length(down);
    grid.direction[3 * row + 2] = normal[row] / length(normal);
  }
  return grid;
}

constexpr int most_bins = 512;

Histogram histogram_between(const Image& image, double least, double most, const Context& context) {
  if (has_fractions(image)) {
    const double upper = most > least ? most : most + std::max(1.0, std::abs(most));
    return histogram(image, {most_bins, least, upper}, context);
  }
  // Bins that held unequal numbers of integers would look like a comb.
  const double values = std::floor(most) - std::ceil(least) + 1;
  const double width = std::ceil(values / most_bins);
  const double bins = std::ceil(values / width);
  const double lower = std::ceil(least) - 0.5;
  return histogram(image, {static_cast<int>(bins), lower, lower + bins * width}, context);
}

/// What is left without `strays` voxels at each end, if they squeeze it into a few bins.
std::optional<std::array<double, 2>> range_without(const Histogram& found, std::int64_t strays) {
  const auto bins_within = [&](const auto& first, const auto& last) {
    std::int64_t passed = 0;
    return std::find_if(first, last,
                        [&](std::int64_t count) { return (passed += count) > strays; }) -
           first;
  };
  const auto& [counts, edges] = std::tie(found.counts, found.edges);
  const auto first = bins_within(counts.begin(), counts.end());
  const auto end = std::ssize(counts) - bins_within(counts.rbegin(), counts.rend());
  if (end <= first || (end - first) * 16 > std::ssize(counts)) return {};
  return std::array{edges[first], edges[end]};
}

}  // namespace

Volume::Volume(const Image& image, bool is_colour, const std::optional<Image>& labels,
               const Context& context)
    : image_(image),
      is_colour_(is_colour),
      grey_(grey_of(image, is_colour).evaluate(context)),
      labels_(labels),
      context_(context) {}

Summary Volume::summary() const {
  const Summary found = summarize(shown(), context_);
  return found.count > 0 ? found : Summary{};
}

Histogram Volume::histogram_of(const Summary& summary) const {
  Histogram found = histogram_between(shown(), summary.min, summary.max, context_);
  constexpr int voxels_for_a_stray = 10'000;
  // Most images are settled here, with no further pass.
  if (!range_without(found, summary.count / voxels_for_a_stray)) return found;
  // Against the voxels over the least, since a mask's few are no strays.
  const double others =
      summarize(shown() > summary.min, context_).mean * static_cast<double>(summary.count);
  const auto strays = static_cast<std::int64_t>(others / voxels_for_a_stray);
  while (const auto range = range_without(found, strays)) {
    const auto [least, most] = *range;
    if (most - least < 1e-3 * std::abs(least) + 1e-30) break;  // too narrow for distinct edges
    found = histogram_between(shown(), least, most, context_);
  }
  return found;
}

Image Volume::slice(const Plane& plane, Interpolation interpolation) const {
  const double beyond = interpolation == Interpolation::nearest ? 0 : std::nan("");
  return cast(
      resample(shown(), {.like = grid_of(plane), .interpolation = interpolation, .value = beyond}),
      {PixelType::float32});
}

std::vector<double> Volume::voxel(const Index& index) const {
  const Image one = crop(image_, {index, Index{1, 1, 1}});
  // Widened here, since a device may lack float64.
  if (size_of(one.type()) < 4 || one.type() == PixelType::float32) {
    const auto values = cast(one, {PixelType::float32}).to_vector<float>(context_);
    return {values.begin(), values.end()};
  }
  return cast(one, {PixelType::float64}).to_vector<double>(context_);
}

const Renderer& Volume::renderer() const {
  const std::lock_guard lock(mutex_);
  if (!renderer_) {
    const Geometry& grid = grey_.geometry();
    if (grid.dimension() == 2) throw Error("a 2D image has no 3D view");
    std::optional<Image> labels = labels_;
    if (labels && labels->geometry() != grid) {
      labels = resample(*labels, {.like = grid, .interpolation = Interpolation::nearest});
    }
    renderer_ = std::make_unique<Renderer>(grey_, labels, context_);
  }
  return *renderer_;
}

}  // namespace voxlane::viewer
