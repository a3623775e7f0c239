#include "voxlane/segment.hpp"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <numeric>
#include <ranges>

#include "support/on_every_device.hpp"
#include "support/reference.hpp"
#include "support/streams.hpp"
#include "voxlane/ops.hpp"

namespace voxlane::test {
namespace {

using testing::HasSubstr;
using enum PixelType;

/// Floods each object from its first voxel.
Volume flooded(const Volume& mask, bool is_full = false) {
  Volume labels{mask.geometry, uint32};
  double count = 0;
  mask.each([&](const Index& first, int) {
    if (mask.at(first) == 0 || labels.at(first) != 0) return;
    labels.at(first) = ++count;
    for (std::vector front{first}; !front.empty();) {
      const Index voxel = front.back();
      front.pop_back();
      for_each_offset({1, 1, 1}, [&](const Index& by) {
        const Index next = moved(voxel, by);
        if (!is_full && std::ranges::count(by, 0) != 2) return;
        if (sample(mask, next, 0, "constant") == 0 || labels.at(next) != 0) return;
        labels.at(next) = count;
        front.push_back(next);
      });
    }
  });
  return labels;
}

Volume random_mask(const Geometry& grid, double share) {
  return noise(grid).map(
      uint8, [=](double v) { return v > 100 - 200 * share ? std::abs(std::round(v)) + 1 : 0; });
}

Case components_case(const std::string& name, const Volume& mask, bool is_full) {
  const char* connectivity = is_full ? "full" : "face";
  return {fmt::format("{}_by_{}", name, connectivity), mask,
          fmt::format("components connectivity={}", connectivity),
          [=](const Volume& volume) { return flooded(volume, is_full); }, exact};
}

/// Its arms meet only in the last slice, and a dot comes between their first voxels.
Volume u_shape() {
  Volume mask{{{45, 7, 40}}, uint8};
  mask.each([&](const Index& voxel, int) {
    const auto [x, y, z] = voxel;
    mask.at(voxel) = y == 3 && (x == 2 || x == 40 || z == 39 || (x == 20 && z == 0));
  });
  return mask;
}

const Cases components_cases("components", [](CaseList& list) {
  for (const bool is_full : {false, true}) {
    // Near these shares the objects start to span the image, and are at their most tangled.
    list.push_back(components_case(
        "tangled", random_mask(oblique({99, 23, 37}), is_full ? 0.1 : 0.31), is_full));
    list.push_back(
        components_case("of_a_slice", random_mask({{131, 203, 1}}, is_full ? 0.4 : 0.59), is_full));
    list.push_back(components_case("dense", random_mask({{96, 9, 21}}, 0.93), is_full));
    list.push_back(components_case("of_70000x2x2", random_mask({{70000, 2, 2}}, 0.5), is_full));
    list.push_back(components_case("of_2x2x70000", random_mask({{2, 2, 70000}}, 0.5), is_full));
    Volume board{{{65, 9, 9}}, uint8};
    board.each([&](const Index& voxel, int) {
      board.at(voxel) = (voxel[0] + voxel[1] + voxel[2]) % 2 == 0;
    });
    list.push_back(components_case("of_a_chessboard", board, is_full));
  }
  list.push_back(components_case("of_a_u_across_tiles", u_shape(), false));
  list.push_back(components_case("of_nothing", random_mask({{35, 9, 5}}, 0), false));
  list.push_back(components_case("of_one_voxel", row_of(uint8, {9}), false));
  const Volume specks = random_mask({{35, 19, 9}}, 0.01);
  list.push_back(written_out("extra_with_empty_rows_and_a_formula", specks,
                             "components add value=3",
                             flooded(specks).map(float64, [](double label) { return label + 3; })));
  list.push_back(written_out("of_floats", row_of(float32, {0.25, -0.0, nan, -3, 0, 1e-30}),
                             "components", row_of(uint32, {1, 0, 2, 2, 0, 3})));
});

/// The voxels of each label, by label.
std::map<double, std::vector<Index>> objects_in(const Volume& labels) {
  std::map<double, std::vector<Index>> objects;
  labels.each([&](const Index& voxel, int) {
    if (labels.at(voxel) != 0) objects[labels.at(voxel)].push_back(voxel);
  });
  return objects;
}

std::vector<std::vector<Index>> largest_first(const Volume& labels) {
  std::vector<std::vector<Index>> objects;
  for (const auto& [label, voxels] : objects_in(labels)) objects.push_back(voxels);
  std::ranges::stable_sort(objects, std::greater<>(), &std::vector<Index>::size);
  return objects;
}

Case relabel_case(std::string name, const Volume& labels, std::size_t min_size) {
  const auto reference = [=](const Volume& volume) {
    Volume result{volume.geometry, uint32};
    double next = 0;
    for (const auto& voxels : largest_first(volume)) {
      ++next;
      for (const Index& voxel : voxels) result.at(voxel) = voxels.size() < min_size ? 0 : next;
    }
    return result;
  };
  return {std::move(name), labels, fmt::format("relabel min_size={}", min_size), reference, exact};
}

/// `canvas`, with `value` on each object of `mask` that `is_chosen`, given its rank by size.
Volume painted(Volume canvas, const Volume& mask, bool is_full, double value,
               const std::function<bool(const std::vector<Index>&, int)>& is_chosen) {
  int rank = 0;
  for (const auto& voxels : largest_first(flooded(mask, is_full))) {
    if (!is_chosen(voxels, rank++)) continue;
    for (const Index& voxel : voxels) canvas.at(voxel) = value;
  }
  return canvas;
}

Case fill_holes_case(std::string name, const Volume& mask) {
  const Geometry grid = mask.geometry;
  const auto is_on_border = [=](const Index& voxel) {
    return std::ranges::any_of(std::views::iota(0, grid.dimension()), [&](int axis) {
      return voxel[axis] == 0 || voxel[axis] == grid.size[axis] - 1;
    });
  };
  return written_out(
      std::move(name), mask, "fill_holes",
      painted(mask, mask.map(uint8, std::logical_not<>()), false, 1,
              [&](const auto& voxels, int) { return std::ranges::none_of(voxels, is_on_border); }));
}

void add_selections(CaseList& list) {
  const Volume mask = random_mask(oblique({67, 21, 19}), 0.25);
  const auto without = [&](const std::string& name, const std::string& steps, bool is_full,
                           const auto& goes) {
    list.push_back(written_out(name, mask, steps, painted(mask, mask, is_full, 0, goes)));
  };
  const auto is_under_five = [](const auto& voxels, int) { return voxels.size() < 5; };
  without("remove_small", "remove_small min_size=5", false, is_under_five);
  without("remove_small_by_volume", fmt::format("remove_small min_volume={}", 5 * 0.8 * 1.1 * 1.7),
          false, is_under_five);
  without("keep_largest", "keep_largest count=30", false,
          [](const auto&, int rank) { return rank >= 30; });
  without("keep_largest_by_full", "keep_largest connectivity=full", true,
          [](const auto&, int rank) { return rank >= 1; });

  const Volume scan = noise(mask.geometry);
  const Volume bright = scan.map(uint8, [](double v) { return v >= 45; });
  const auto choosing = [&](const std::string& name, const std::string& steps,
                            const std::function<bool(const Index&)>& is_seed) {
    list.push_back(written_out(
        name, scan, steps,
        painted({scan.geometry, uint8}, bright, false, 1,
                [&](const auto& voxels, int) { return std::ranges::any_of(voxels, is_seed); })));
  };
  choosing("hysteresis", "hysteresis weak=45 strong=99",
           [&](const Index& voxel) { return scan.at(voxel) >= 99; });
  const auto objects = largest_first(flooded(bright));
  const Index seed = objects[0].back();
  const Index other = objects[3].front();
  choosing("region_grow",
           fmt::format("region_grow lower=45 seeds=0,0,0,{} points={}", fmt::join(seed, ","),
                       fmt::join(scan.geometry.point_at(other), ",")),
           [&](const Index& voxel) { return voxel == seed || voxel == other || voxel == Index{}; });
}

const Cases object_cases("objects", [](CaseList& list) {
  list.push_back(relabel_case("relabel", flooded(random_mask({{67, 71, 9}}, 0.3)), 3));
  const Volume far_apart = noise({{35, 9, 7}}).map(float32, [](double v) {
    return std::round(std::abs(v)) * (1 << 25);
  });
  list.push_back(relabel_case("relabel_far_apart_floats", far_apart, 0));
  add_selections(list);
  list.push_back(fill_holes_case("fill_holes", random_mask({{67, 21, 19}}, 0.72)));
  list.push_back(fill_holes_case("fill_holes_of_a_slice", random_mask({{67, 71, 1}}, 0.5)));
  const Volume ring{{{4, 3, 1}}, int16, 1, {0, 9, 0, 5, 9, 2, 9, 0, 0, 9, 0, 5}};
  Volume filled = ring;
  filled.values[5] = 9;
  list.push_back(
      written_out("extra_fill_holes_of_one_label", ring, "fill_holes foreground=9", filled));
  for (const double value : {0, -7}) {
    const auto masking = [=](const Image& image, const Context&) {
      return mask(image, {row_of(int16, {0, -2, 0, 256}).image(), value});
    };
    list.push_back(written_out(fmt::format("mask_with_{}", -value + 0),
                               row_of(float32, {nan, nan, inf, 4}), masking,
                               row_of(float32, {value, nan, value, 4})));
  }
});

/// With its length at the end, since no image is empty.
Volume as_image(std::vector<double> table) {
  table.push_back(static_cast<double>(table.size()));
  return row_of(float64, table);
}

/// A row for each label.
Volume measured_plainly(const Volume& labels, const Volume& scan) {
  std::vector<double> table;
  for (const auto& [label, voxels] : objects_in(labels)) {
    const auto count = static_cast<double>(voxels.size());
    table.insert(table.end(), {label, count, count * 0.8 * 1.1 * 1.7});
    for (int axis = 0; axis < 3; ++axis) {
      double sum = 0;
      for (const Index& voxel : voxels) sum += labels.geometry.point_at(voxel)[axis];
      const auto [low, high] =
          std::ranges::minmax(voxels, {}, [=](const Index& voxel) { return voxel[axis]; });
      table.insert(table.end(), {sum / count, static_cast<double>(low[axis]),
                                 static_cast<double>(high[axis] - low[axis] + 1)});
    }
    std::vector<double> values;
    for (const Index& voxel : voxels) {
      if (std::isfinite(scan.at(voxel))) values.push_back(scan.at(voxel));
    }
    if (values.empty()) values = {nan};
    const double mean =
        std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    double scatter = 0;
    for (const double value : values) scatter += (value - mean) * (value - mean);
    table.insert(table.end(),
                 {std::ranges::min(values), std::ranges::max(values), mean,
                  std::sqrt(scatter / std::max(static_cast<double>(values.size()) - 1, 1.0))});
  }
  return as_image(table);
}

Case measures_case(std::string name, const Volume& labels, const Volume& scan) {
  const auto work = [=](const Image& image, const Context& context) {
    std::vector<double> table;
    for (const LabelMeasures& each : measure_labels(labels.image(), image, context)) {
      table.insert(table.end(), {static_cast<double>(each.label), static_cast<double>(each.voxels),
                                 each.volume});
      for (int axis = 0; axis < 3; ++axis) {
        table.insert(table.end(), {each.centroid[axis], static_cast<double>(each.start[axis]),
                                   static_cast<double>(each.size[axis])});
      }
      table.insert(table.end(), {each.min, each.max, each.mean, std::sqrt(each.variance)});
    }
    return as_image(table).image();
  };
  return {std::move(name), scan, work,
          [=](const Volume& volume) { return measured_plainly(labels, volume); }, 1e-12};
}

const Cases measure_labels_cases("measure_labels", [](CaseList& list) {
  const Geometry grid = oblique({67, 71, 5});
  const Volume spoilt = noise(grid, float32, 1, 2).map(float32, [](double v) {
    return v > 90 ? nan : v < -95 ? inf : v;
  });
  list.push_back(measures_case("of_many", flooded(random_mask(grid, 0.33)), spoilt));
  list.push_back(measures_case("small", random_mask(oblique({9, 7, 2}), 0.2),
                               noise(oblique({9, 7, 2}), int16)));
});

VOXLANE_DEVICE_SUITE(Labels);

TEST_P(Labels, KeepASmallVarianceBesideALargeMean) {
  const Volume values = row_of(float32, {16777000, 16777001, 16777002, 5});
  const auto found =
      measure_labels(row_of(uint32, {4e9, 4e9, 4e9, 0}).image(), values.image(), context);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].label, 4'000'000'000U);
  EXPECT_EQ(found[0].mean, 16777001);
  EXPECT_EQ(found[0].variance, 1);
}

TEST_P(Labels, MustBeWholeAndNotNegative) {
  for (const double value : {0.5, -1.0, 5e9, nan}) {
    const Image labels = row_of(float32, {1, value, 0}).image();
    EXPECT_THAT(error_from([&] { relabel(labels).evaluate(context); }), HasSubstr("whole numbers"));
  }
}

TEST_P(Labels, ComeFromOneUploadAndOneDownload) {
  const Image scan = noise({{67, 21, 19}}).image();
  bytes_of(mask(scan, {keep_largest(scan > 40)}), context);
  const std::int64_t once = GetParam() == "cpu" ? 0 : scan.byte_count();
  EXPECT_EQ(context.statistics().uploaded_bytes, once);
  EXPECT_EQ(context.statistics().downloaded_bytes, once);
}

TEST(Segmentation, RefusesWhatItCannotMean) {
  const Volume scan = noise({{9, 7, 5}});
  EXPECT_THAT(error_from(noise({{9, 7, 5}}, uint8, 3), "components"), HasSubstr("3 components"));
  EXPECT_THAT(error_from(scan, "remove_small"), HasSubstr("give min_size"));
  EXPECT_THAT(error_from(scan, "hysteresis weak=2 strong=1"), HasSubstr("not at or below strong"));
  EXPECT_THAT(error_from(scan, "region_grow lower=1"), HasSubstr("give seeds"));
  EXPECT_THAT(error_from(scan, "region_grow lower=1 seeds=1,2"), HasSubstr("3 numbers"));
  EXPECT_THAT(error_from(scan, "region_grow lower=1 seeds=1,2,5"), HasSubstr("which is 9x7x5"));
  EXPECT_THAT(error_from(noise({{9, 7, 1}}), "region_grow lower=1 seeds=3,2,0,5,6,0"),
              HasSubstr("x,y"));
  EXPECT_THAT(error_from(scan, "region_grow lower=1 points=-1,2,3"), HasSubstr("not in the image"));
  EXPECT_THAT(error_from([&] { mask(scan.image(), {noise({{9, 7, 4}}).image()}); }),
              testing::AllOf(HasSubstr("size 9x7x5"), HasSubstr("size 9x7x4")));
}

}  // namespace
}  // namespace voxlane::test
