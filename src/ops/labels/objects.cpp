// What is made of labels, a table of them and a look-up: relabel, remove_small, keep_largest,
// fill_holes, hysteresis and region_grow. And mask.

#include <cmath>
#include <set>

#include "core/linear.hpp"
#include "ops/arguments.hpp"
#include "ops/expression.hpp"
#include "ops/labels/lookup.hpp"
#include "ops/labels/tally.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {
namespace {

using LabelRows = std::vector<LabelTable::Row>;

/// Replaces each label of the first image by the value that `decide` gives its row of a tally.
Image by_tally(std::string_view name, const std::vector<Image>& images, TallyLabels::Kind kind,
               PixelType type, std::function<std::vector<std::uint32_t>(const LabelRows&)> decide) {
  const Image tally =
      NotingOp::apply("tally labels", std::make_unique<TallyLabels>(name, kind), images);
  return look_up(name, {cast(images[0], {PixelType::uint32}), tally}, type,
                 [decide = std::move(decide)](const std::any& notes) {
                   const LabelRows rows = std::any_cast<const LabelTable&>(notes).rows();
                   LabelMap map{.values = decide(rows)};
                   for (const LabelTable::Row row : rows) map.labels.push_back(row[0]);
                   return map;
                 });
}

/// A mask of the labels whose rows pass `test`.
Image labels_where(std::string_view name, const std::vector<Image>& images, TallyLabels::Kind kind,
                   std::function<bool(LabelTable::Row)> test) {
  return by_tally(name, images, kind, PixelType::uint8,
                  [test = std::move(test)](const LabelRows& rows) {
                    std::vector<std::uint32_t> flags;
                    std::ranges::transform(rows, std::back_inserter(flags), test);
                    return flags;
                  });
}

/// From 1 for the largest. Equal ones keep their order.
std::vector<std::uint32_t> ranks_by_size(const LabelRows& rows) {
  std::vector<std::pair<LabelTable::Field, std::uint32_t>> order;
  order.reserve(rows.size());
  for (const LabelTable::Row row : rows)
    order.emplace_back(~row[TallyLabels::voxels], order.size());
  std::ranges::sort(order);
  std::vector<std::uint32_t> ranks(rows.size());
  for (std::uint32_t i = 0; i < order.size(); ++i) ranks[order[i].second] = i + 1;
  return ranks;
}

Image objects_of(std::string_view name, const Image& image, Connectivity connectivity) {
  check_scalar(name, image);
  return components(image, {connectivity});
}

/// Notes the set of labels at some voxels.
class NoteSeeds final : public NotingOp {
 public:
  using Labels = std::set<std::uint32_t>;

  explicit NoteSeeds(std::vector<Index> seeds) : seeds_(std::move(seeds)) {}

  bool takes_load_hook() const override { return false; }
  void run(Cpu& /*cpu*/, std::span<const Tile> inputs, const Tile& output) const override {
    fetch(inputs[0], output);
  }
  void run(Gpu& /*gpu*/, std::span<const Tile> inputs, const Tile& output) const override {
    fetch(inputs[0], output);
  }

 private:
  void fetch(const Tile& labels, const Tile& output) const {
    if (output.box.start == Index{}) output.notes->emplace<Labels>();
    for (const Index& seed : seeds_) {
      if (!rows_behind(output.box, labels.extent).contains({seed, {1, 1, 1}})) continue;
      std::uint32_t label = 0;
      labels.buffer.device->download(labels.run_at(seed, 1), &label);
      if (label != 0) std::any_cast<Labels&>(*output.notes).insert(label);
    }
  }

  std::vector<Index> seeds_;
};

std::vector<Index> seeds_in(const Geometry& grid, const RegionGrowOptions& options) {
  std::vector<Index> seeds = options.seeds;
  for (const Index& seed : seeds) {
    for (int axis = 0; axis < 3; ++axis) {
      if (seed[axis] >= 0 && seed[axis] < grid.size[axis]) continue;
      fail("region_grow: seed {} is not in the image, which is {}", fmt::join(seed, ","),
           fmt::join(grid.size, "x"));
    }
  }
  for (const Point& point : options.points) {
    const Point index = index_at(grid, point);
    Index& seed = seeds.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      const double nearest = std::floor(index[axis] + 0.5);
      if (!(nearest >= 0 && nearest < static_cast<double>(grid.size[axis]))) {
        fail("region_grow: point {} (LPS) is not in the image: {}", fmt::join(point, ","),
             describe(grid));
      }
      seed[axis] = static_cast<int64_t>(nearest);
    }
  }
  if (seeds.empty()) fail("region_grow: give seeds or points");
  return seeds;
}

}  // namespace

Image mask(const Image& image, const MaskOptions& options) {
  check_scalar("mask", options.with, "the mask");
  check_holds("mask", "value", options.value, image.type());
  Expression e;
  const int value = e.voxel(image);
  const int flag = e.voxel(options.with);
  const int inside = e.apply(Opcode::not_equal, flag, e.constant(0, options.with.type()));
  if (options.value == 0) {
    e.apply(Opcode::masked, value, e.convert(inside, image.type()));
  } else {
    e.choose(inside, value, e.constant(options.value, image.type()));
  }
  return e.image("mask");
}

Image relabel(const Image& labels, const RelabelOptions& options) {
  check_scalar("relabel", labels);
  check_not_negative("relabel", "min_size", static_cast<double>(options.min_size));
  return by_tally("relabel", {labels}, TallyLabels::Kind::sizes, PixelType::uint32,
                  [options](const LabelRows& rows) {
                    std::vector<std::uint32_t> ranks = ranks_by_size(rows);
                    for (std::size_t i = 0; i < rows.size(); ++i) {
                      if (std::cmp_less(rows[i][TallyLabels::voxels], options.min_size))
                        ranks[i] = 0;
                    }
                    return ranks;
                  });
}

Image remove_small(const Image& image, const RemoveSmallOptions& options) {
  constexpr std::string_view name = "remove_small";
  if (!options.min_size && !options.min_volume) fail("{}: give min_size or min_volume", name);
  const auto size = static_cast<double>(options.min_size.value_or(0));
  const double volume = options.min_volume.value_or(0);
  check_not_negative(name, "min_size", size);
  check_not_negative(name, "min_volume", volume);
  // A header's spacing is rounded to float32, which must not cost an object of just that volume.
  const double least = std::max(size, volume / voxel_volume(image.geometry()) * (1 - 1e-6));
  const auto is_large = [=](LabelTable::Row row) {
    return static_cast<double>(row[TallyLabels::voxels]) >= least;
  };
  return mask(image, {labels_where(name, {objects_of(name, image, options.connectivity)},
                                   TallyLabels::Kind::sizes, is_large)});
}

Image keep_largest(const Image& image, const KeepLargestOptions& options) {
  constexpr std::string_view name = "keep_largest";
  check_positive(name, "count", static_cast<double>(options.count));
  const auto are_largest = [options](const LabelRows& rows) {
    std::vector<std::uint32_t> flags = ranks_by_size(rows);
    for (std::uint32_t& rank : flags) rank = rank <= options.count ? 1 : 0;
    return flags;
  };
  return mask(image, {by_tally(name, {objects_of(name, image, options.connectivity)},
                               TallyLabels::Kind::sizes, PixelType::uint8, are_largest)});
}

Image fill_holes(const Image& image, const FillHolesOptions& options) {
  constexpr std::string_view name = "fill_holes";
  const double filling = options.foreground.value_or(1);
  check_holds(name, "foreground", filling, image.type());
  const Image background = options.foreground ? image != filling : image == 0;
  const auto is_hole = [grid = image.geometry()](LabelTable::Row row) {
    for (int axis = 0; axis < grid.dimension(); ++axis) {
      if (~row[TallyLabels::lowest + axis] == 0) return false;
      if (std::cmp_equal(row[TallyLabels::highest + axis] + 1, grid.size[axis])) return false;
    }
    return true;
  };
  const Image holes = labels_where(name, {objects_of(name, background, options.connectivity)},
                                   TallyLabels::Kind::shapes, is_hole);
  return mask(image, {holes == 0, filling});
}

Image hysteresis(const Image& image, const HysteresisOptions& options) {
  constexpr std::string_view name = "hysteresis";
  if (!options.weak || !options.strong) fail("{}: give weak and strong", name);
  if (!(*options.weak <= *options.strong)) {
    fail("{}: weak ({}) is not at or below strong ({})", name, *options.weak, *options.strong);
  }
  const Image weak = objects_of(name, threshold(image, {options.weak}), options.connectivity);
  // The tally has only the labels with a strong voxel.
  const Image strong = mask(weak, {threshold(image, {options.strong})});
  const Image tally = NotingOp::apply(
      "tally labels", std::make_unique<TallyLabels>(name, TallyLabels::Kind::sizes), {strong});
  return look_up(name, {weak, tally}, PixelType::uint8, [](const std::any& notes) {
    LabelMap map;
    for (const auto row : std::any_cast<const LabelTable&>(notes).rows())
      map.labels.push_back(row[0]);
    map.values.assign(map.labels.size(), 1);
    return map;
  });
}

Image region_grow(const Image& image, const RegionGrowOptions& options) {
  constexpr std::string_view name = "region_grow";
  check_bounds(name, options.lower, options.upper);
  const Image labels =
      objects_of(name, threshold(image, {options.lower, options.upper}), options.connectivity);
  const Image seeds = NotingOp::apply(
      "seeds", std::make_unique<NoteSeeds>(seeds_in(image.geometry(), options)), {labels});
  return look_up(name, {labels, seeds}, PixelType::uint8, [](const std::any& notes) {
    const auto& found = std::any_cast<const NoteSeeds::Labels&>(notes);
    return LabelMap{{found.begin(), found.end()}, std::vector<std::uint32_t>(found.size(), 1)};
  });
}

}  // namespace voxlane
