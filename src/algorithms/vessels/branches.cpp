// Thinning is right only to a voxel. So the device casts rays across the vessel at each point, to
// where it has half of its height: they give the true middle, and the radius.

#include "algorithms/vessels/branches.hpp"

#include "algorithms/vessels/curve.hpp"
#include "core/linear.hpp"
#include "ops/sections/sections.hpp"

namespace voxlane {
namespace {

using Rays = std::span<const float, Section::rays>;

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Casts the rays of many sections at once, and hands them out in the same order.
class RayBatch {
 public:
  RayBatch(const std::vector<Section>& sections, const Image& height, const Angiogram& angiogram,
           const Context& context)
      : sections_(sections) {
    if (sections.empty()) return;
    const double reach = 3 * angiogram.max_radius + 8 * angiogram.grain;
    lengths_ = half_widths(height, sections, angiogram.grain / 4, reach).to_vector<float>(context);
  }

  std::pair<Section, Rays> next() {
    const Rays rays(&lengths_[taken_ * Section::rays], Section::rays);
    return {sections_[taken_++], rays};
  }

 private:
  std::vector<Section> sections_;
  std::vector<float> lengths_;
  std::size_t taken_ = 0;
};

double half_diameter(Rays rays, int number) {
  return (rays[number] + rays[number + Section::rays / 2]) / 2;
}

double least_half_diameter(Rays rays) {
  double least = HUGE_VAL;
  for (int k = 0; k < Section::rays / 2; ++k) least = std::min(least, half_diameter(rays, k));
  return least;
}

/// In a 2D image `u` lies in the plane.
Section section_across(const Point& centre, const Point& tangent) {
  const Point u = direction_from(
      {}, cross(tangent, std::abs(tangent[2]) < 0.9 ? Point{0, 0, 1} : Point{1, 0, 0}));
  return {centre, u, cross(tangent, u)};
}

/// A path while it is measured.
class Centreline {
 public:
  Centreline(const Skeleton& skeleton, const Skeleton::Path& path, const Angiogram& angiogram)
      : points_(path.points),
        is_free_{skeleton.joints()[path.from].path_ends == 1,
                 skeleton.joints()[path.to].path_ends == 1},
        diameters_(angiogram.bright.geometry().dimension() == 2 ? 1 : Section::rays / 2),
        grain_(angiogram.grain),
        thickest_voxel_(diameters_ == 1 ? grain_
                                        : std::ranges::max(angiogram.bright.geometry().spacing)) {
    smooth(points_, 2.5);
  }

  void add_cross_sections(std::vector<Section>& sections) const {
    for (std::size_t i = 0; i < points_.size(); ++i) {
      const Point tangent = tangent_at(points_, i, reach_);
      sections.push_back(section_across(points_[i], tangent));
      if (diameters_ == 1) sections.back().v = tangent;
    }
  }

  /// Takes the radii, and moves each point to the middle. Medians pass over the rays that run into
  /// another vessel.
  void centre(RayBatch& batch) {
    std::vector<std::pair<Section, Rays>> fans;
    std::vector<double> own;
    for (std::size_t i = 0; i < points_.size(); ++i) {
      const Rays rays = fans.emplace_back(batch.next()).second;
      std::vector<double> halves(diameters_);
      for (int k = 0; k < diameters_; ++k) halves[k] = half_diameter(rays, k);
      // Within a fork, most diameters may run along other vessels.
      own.push_back(
          std::max(std::min(median_of(halves), 1.3 * least_half_diameter(rays)), grain_ / 4));
    }
    const double stride = length_of(points_) / static_cast<double>(points_.size() - 1);
    reach_ = 2 + static_cast<std::size_t>(median_of(own) / std::max(stride, grain_ / 2));
    radii_.resize(points_.size());
    for (std::size_t i = 0; i < points_.size(); ++i) {
      radii_[i] = median_of(
          {&own[i - std::min(i, 2 * reach_)], &own[std::min(i + 2 * reach_, own.size() - 1)] + 1});
      const bool is_fixed = (i == 0 && !is_free_[0]) || (i + 1 == points_.size() && !is_free_[1]);
      if (!is_fixed) points_[i] = middle_of(fans[i].first, fans[i].second, radii_[i]);
    }
    smooth(points_, 0.7 * static_cast<double>(reach_));
  }

  /// Thinning leaves a free end anywhere near the tip, so a radius of it is cut off.
  void cut_free_ends() {
    const double third = length_of(points_) / 3;
    for_each_free_end([&] {
      const Point tip = points_.back();
      const double cut = std::min(median_of(radii_) + grain_, third);
      while (points_.size() > 2 && distance_between(tip, points_[points_.size() - 2]) <= cut) {
        points_.pop_back();
        radii_.pop_back();
      }
    });
  }

  /// Rays straight on from each free end: one from the middle, and some from near the wall.
  void add_end_sections(std::vector<Section>& sections) {
    for_each_free_end([&] {
      const Point onwards = tangent_at(points_, points_.size() - 1, 2 * reach_);
      const auto [middle, u, v] = section_across(points_.back(), onwards);
      sections.push_back({middle, onwards, u});
      for (int i = 0; i < outer_rays(); ++i) {
        const double offset = (i % 2 == 0 ? 1 : -1) * near_the_wall * radii_.back();
        sections.push_back({moved(middle, i < 2 ? u : v, offset), onwards, u});
      }
    });
  }

  /// To the face of a flat end, or to the centre of a round one. In a flat end the outer rays go as
  /// far as the middle one.
  void extend_free_ends(RayBatch& batch) {
    for_each_free_end([&] {
      const auto [section, rays] = batch.next();
      double outer = 0;
      for (int i = 0; i < outer_rays(); ++i)
        outer += batch.next().second[0] / static_cast<double>(outer_rays());
      const double radius = radii_.back();
      const double cap = (rays[0] - outer) / (1 - std::sqrt(1 - near_the_wall * near_the_wall));
      // Much further on, it is not the end: the vessel goes on too faintly to be found.
      const bool ends = rays[0] <= 4 * (radius + thickest_voxel_);
      const double length = ends ? rays[0] - std::clamp(cap, 0.0, radius) : radius + grain_;
      const double steps = std::ceil(length / grain_);
      for (int i = 1; i <= steps; ++i) {
        points_.push_back(moved(section.centre, section.u, length * i / steps));
        radii_.push_back(radius);
      }
    });
  }

  Branch branch(const Geometry& grid) const {
    Branch branch{.radii = radii_, .radius = median_of(radii_)};
    const Affine to_point{grid.direction, grid.origin};
    std::ranges::transform(points_, std::back_inserter(branch.points), to_point);
    branch.length = length_of(branch.points);
    const double chord = distance_between(branch.points.front(), branch.points.back());
    branch.tortuosity = chord > 0 ? std::max(branch.length / chord, 1.0) : HUGE_VAL;
    return branch;
  }

 private:
  static constexpr double near_the_wall = 0.7;

  int outer_rays() const { return diameters_ == 1 ? 2 : 4; }

  /// `body` finds the end last.
  template <class Body>
  void for_each_free_end(const Body& body) {
    for (const bool is_free : is_free_) {
      std::ranges::reverse(points_);
      std::ranges::reverse(radii_);
      if (is_free) body();
    }
  }

  Point middle_of(const Section& section, Rays rays, double radius) const {
    static const std::array cosines = WalkRays::cosines();
    Point middle = section.centre;
    for (int k = 0; k < diameters_; ++k) {
      const double ahead = rays[k];
      const double behind = rays[k + Section::rays / 2];
      if (ahead + behind > 3 * radius) continue;
      // Over a half turn of diameters, the mean of an offset's projections is half of it.
      const double shift = (ahead - behind) / 2 * std::min(2.0 / diameters_, 1.0);
      const double sine = cosines[(k + 3 * Section::rays / 4) % Section::rays];
      middle = moved(middle, section.u, shift * cosines[k]);
      if (k > 0) middle = moved(middle, section.v, shift * sine);
    }
    return middle;
  }

  Curve points_;
  std::vector<double> radii_;
  std::array<bool, 2> is_free_;
  /// Those of a section's that lie in the image.
  int diameters_;
  double grain_;
  double thickest_voxel_;
  /// About a radius, in points.
  std::size_t reach_ = 3;
};

}  // namespace

void prune_spurs(Skeleton& skeleton, const Image& height, const Angiogram& angiogram,
                 const Context& context) {
  const int planes = height.geometry().dimension() == 2 ? 1 : 3;
  constexpr std::array<Point, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  for (;;) {
    std::vector<std::size_t> twigs;
    std::vector<Section> sections;
    for (std::size_t i = 0; i < skeleton.paths().size(); ++i) {
      const Skeleton::Joint& from = skeleton.joints()[skeleton.paths()[i].from];
      const Skeleton::Joint& to = skeleton.joints()[skeleton.paths()[i].to];
      const Skeleton::Joint& fork = from.path_ends == 1 ? to : from;
      if (std::min(from.path_ends, to.path_ends) > 1 || fork.path_ends < 3) continue;
      twigs.push_back(i);
      for (int k = 0; k < planes; ++k)
        sections.push_back({fork.centre, axes[k], axes[(k + 1) % 3]});
    }
    RayBatch batch(sections, height, angiogram, context);
    std::erase_if(twigs, [&](std::size_t twig) {
      double radius = HUGE_VAL;
      for (int k = 0; k < planes; ++k)
        radius = std::min(radius, least_half_diameter(batch.next().second));
      return length_of(skeleton.paths()[twig].points) > 1.5 * radius + angiogram.grain;
    });
    if (twigs.empty()) return;
    skeleton.prune(twigs);
  }
}

std::vector<Branch> measure_branches(const Skeleton& skeleton, const Image& height,
                                     const Angiogram& angiogram, const Context& context) {
  std::vector<Centreline> lines;
  for (const Skeleton::Path& path : skeleton.paths()) lines.emplace_back(skeleton, path, angiogram);
  const auto cast_rays = [&](auto add_sections, auto use_rays) {
    std::vector<Section> sections;
    for (Centreline& line : lines) (line.*add_sections)(sections);
    RayBatch batch(sections, height, angiogram, context);
    for (Centreline& line : lines) (line.*use_rays)(batch);
  };
  cast_rays(&Centreline::add_cross_sections, &Centreline::centre);
  for (Centreline& line : lines) line.cut_free_ends();
  cast_rays(&Centreline::add_cross_sections, &Centreline::centre);
  cast_rays(&Centreline::add_end_sections, &Centreline::extend_free_ends);

  std::vector<Branch> branches;
  branches.reserve(lines.size());
  for (const Centreline& line : lines) branches.push_back(line.branch(height.geometry()));
  return branches;
}

}  // namespace voxlane
