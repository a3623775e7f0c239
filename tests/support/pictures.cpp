#include "support/pictures.hpp"

#include <cmath>
#include <numbers>

namespace voxlane::test {
namespace {

Point advanced(const Point& from, const Point& way, double times) {
  return {from[0] + way[0] * times, from[1] + way[1] * times, from[2] + way[2] * times};
}

double dot_product(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

Point unit_vector(const Point& a) {
  return advanced({}, a, 1 / std::sqrt(dot_product(a, a)));
}

Point axis_of(const Geometry& geometry, int axis) {
  return {geometry.direction[axis], geometry.direction[3 + axis], geometry.direction[6 + axis]};
}

double sphere_radius(const Geometry& geometry) {
  const auto side = [&](int axis) {
    return static_cast<double>(geometry.size[axis]) * geometry.spacing[axis];
  };
  return std::hypot(side(0), side(1), side(2)) / 2;
}

Point place_in(const Geometry& geometry, const Point& point) {
  Point index{};
  for (int axis = 0; axis < 3; ++axis) {
    index[axis] = dot_product(advanced(point, geometry.origin, -1), axis_of(geometry, axis)) /
                  geometry.spacing[axis];
  }
  return index;
}

double interpolated(const Volume& volume, const Point& index) {
  double sum = 0;
  for (int corner = 0; corner < 8; ++corner) {
    Index voxel{};
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double place = std::floor(index[axis]) + (corner >> axis & 1);
      weight *= 1 - std::abs(index[axis] - place);
      voxel[axis] =
          std::clamp<std::int64_t>(std::llround(place), 0, volume.geometry.size[axis] - 1);
    }
    sum += weight * volume.at(voxel);
  }
  return sum;
}

template <class Points, class Height>
double on_curve(const Points& points, double value, const Height& height) {
  double result = height(points[0]);
  for (std::size_t i = 1; i < points.size(); ++i) {
    const double share = (value - points[i - 1].value) / (points[i].value - points[i - 1].value);
    result += std::clamp(share, 0.0, 1.0) * (height(points[i]) - height(points[i - 1]));
  }
  return result;
}

Colour seen_along(const Sightline& line, const Volume& volume, const RenderOptions& options) {
  const Geometry& geometry = volume.geometry;
  const TransferFunction transfer = options.transfer.value_or(TransferFunction{});
  const Region clip = options.clip.value_or(Region{{}, geometry.size});
  const double step = std::ranges::min(geometry.spacing) / 40;
  const auto steps = static_cast<int>(2 * sphere_radius(geometry) / step);
  const Point middle = place_in(geometry, line.through);
  const Point stride =
      advanced(place_in(geometry, advanced(line.through, line.way, step)), middle, -1);
  Colour colour{};
  double clear = 1;
  for (int k = -steps; k <= steps; ++k) {
    const Point index = advanced(middle, stride, k);
    const auto is_within = [&](int axis) {
      const double past = index[axis] + 0.5 - static_cast<double>(clip.start[axis]);
      return past >= 0 && past < static_cast<double>(clip.size[axis]);
    };
    if (!is_within(0) || !is_within(1) || !is_within(2)) continue;
    const double value = interpolated(volume, index);
    const double opacity = on_curve(transfer.opacity, value, [](auto at) { return at.opacity; });
    const double share = clear * (1 - std::pow(1 - opacity, step / transfer.thickness));
    for (int c = 0; c < 3; ++c) {
      colour[c] += share * on_curve(transfer.colours, value, [&](auto at) { return at.colour[c]; });
    }
    clear -= share;
  }
  return advanced({}, advanced(colour, options.background, clear), 255);
}

}  // namespace

Picture Picture::of(const Renderer& renderer, const RenderOptions& options) {
  const auto bytes = renderer.render(options).to_vector<std::uint8_t>(Context({.device = "cpu"}));
  Picture picture{options.width, options.height, std::vector<Colour>(bytes.size() / 3)};
  for (std::size_t i = 0; i < bytes.size(); ++i) picture.pixels[i / 3][i % 3] = bytes[i];
  return picture;
}

Mismatch mismatch_of(const Picture& a, const Picture& b) {
  Mismatch mismatch{0, 0};
  for (std::size_t i = 0; i < 3 * a.pixels.size(); ++i) {
    const double apart = std::abs(a.pixels[i / 3][i % 3] - b.pixels.at(i / 3)[i % 3]);
    mismatch.worst = std::max(mismatch.worst, apart);
    mismatch.mean += apart / static_cast<double>(3 * a.pixels.size());
  }
  return mismatch;
}

Sightline::Sightline(const Geometry& geometry, const RenderOptions& options, int x, int y) {
  const Camera& camera = options.camera;
  const double a = camera.azimuth * std::numbers::pi / 180;
  const double e = camera.elevation * std::numbers::pi / 180;
  const double half = camera.view_angle * std::numbers::pi / 360;
  const Point forward{-std::sin(a) * std::cos(e), std::cos(a) * std::cos(e), -std::sin(e)};
  const Point right{std::cos(a), std::sin(a), 0};
  const Point up{right[1] * forward[2], -right[0] * forward[2],
                 right[0] * forward[1] - right[1] * forward[0]};
  const double radius = sphere_radius(geometry);
  const double pixel =
      2 * radius / std::cos(half) / camera.zoom / std::min(options.width, options.height);
  const Point focus = camera.focus.value_or(centre_of(geometry));
  through = advanced(advanced(focus, right, (x + 0.5 - options.width / 2.0) * pixel), up,
                     (options.height / 2.0 - y - 0.5) * pixel);
  way =
      half == 0
          ? forward
          : unit_vector(advanced(through, advanced(focus, forward, -radius / std::sin(half)), -1));
}

double Sightline::distance_from(const Point& point) const {
  return distance_between(advanced(through, way, dot_product(advanced(point, through, -1), way)),
                          point);
}

Picture composited_slowly(const Volume& volume, const RenderOptions& options) {
  Picture picture{options.width, options.height, {}};
  for (int y = 0; y < options.height; ++y) {
    for (int x = 0; x < options.width; ++x) {
      picture.pixels.push_back(seen_along({volume.geometry, options, x, y}, volume, options));
    }
  }
  return picture;
}

Volume volume_of(const Geometry& geometry, const std::function<double(const Point&)>& value) {
  Volume volume{geometry};
  volume.each([&](const Index& voxel, int) { volume.at(voxel) = value(geometry.point_at(voxel)); });
  return volume;
}

Point centre_of(const Geometry& geometry) {
  const auto [columns, rows, slices] = geometry.size;
  return advanced(
      {}, advanced(geometry.origin, geometry.point_at({columns - 1, rows - 1, slices - 1}), 1),
      0.5);
}

double distance_between(const Point& a, const Point& b) {
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

}  // namespace voxlane::test
