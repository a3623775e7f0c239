// Two passes: the second sums intensities in units of the range that the first has found.

#include <cmath>
#include <limits>

#include "core/linear.hpp"
#include "ops/arguments.hpp"
#include "ops/labels/tally.hpp"
#include "voxlane/segment.hpp"

namespace voxlane {
namespace {

LabelTable table_of(TallyLabels::Kind kind, const std::vector<Image>& images,
                    const Context& context, std::vector<TallyLabels::Range> ranges = {}) {
  constexpr std::string_view name = "measure_labels";
  const auto table = std::make_shared<LabelTable>(TallyLabels::empty_table(kind));
  NotingOp::apply(name, std::make_unique<TallyLabels>(name, kind, std::move(ranges), table), images)
      .evaluate(context);
  return std::move(*table);
}

LabelMeasures shape_measures(LabelTable::Row row, const Geometry& grid) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const auto count = static_cast<double>(row[TallyLabels::voxels]);
  const bool has_values = row[TallyLabels::most] != 0;
  LabelMeasures label{.label = static_cast<std::uint32_t>(row[0]),
                      .voxels = static_cast<int64_t>(row[TallyLabels::voxels]),
                      .volume = count * voxel_volume(grid),
                      .centroid = grid.origin,
                      .min = has_values ? TallyLabels::value_of(~row[TallyLabels::least]) : nan,
                      .max = has_values ? TallyLabels::value_of(row[TallyLabels::most]) : nan,
                      .mean = nan,
                      .variance = nan};
  for (int axis = 0; axis < 3; ++axis) {
    label.start[axis] = static_cast<int64_t>(~row[TallyLabels::lowest + axis]);
    label.size[axis] =
        static_cast<int64_t>(row[TallyLabels::highest + axis]) - label.start[axis] + 1;
    const double mm =
        static_cast<double>(row[TallyLabels::index_sums + axis]) / count * grid.spacing[axis];
    for (int i = 0; i < 3; ++i) label.centroid[i] += grid.direction[3 * i + axis] * mm;
  }
  return label;
}

/// The scale is a power of two, so that 16-bit intensities are summed exactly.
TallyLabels::Range range_of(const LabelMeasures& label) {
  const double half_span = label.max / 2 - label.min / 2;
  const double scale =
      half_span > 0 ? std::ldexp(1, std::min(-2 - std::ilogb(half_span), 1000)) : 1;
  return {static_cast<double>(label.label), label.min, scale};
}

void add_intensities(LabelMeasures& label, LabelTable::Row row) {
  const auto joined = [&](int field) {
    constexpr long double unit = 1 << TallyLabels::part_bits;
    return (static_cast<long double>(row[field]) +
            static_cast<long double>(row[field + 1]) / unit) /
           unit;
  };
  const auto count = static_cast<long double>(row[TallyLabels::finite]);
  if (count == 0) return;
  const long double scale = range_of(label).scale;
  const long double sum = joined(TallyLabels::sum);
  const long double scatter = std::max(joined(TallyLabels::squares) - sum * sum / count, 0.0L);
  label.mean = static_cast<double>(label.min + sum / count / scale);
  label.variance = count > 1 ? static_cast<double>(scatter / (count - 1) / scale / scale) : 0;
}

}  // namespace

std::vector<LabelMeasures> measure_labels(const Image& labels,
                                          const std::optional<Image>& intensity,
                                          const Context& context) {
  check_scalar("measure_labels", labels, "the label image");
  std::vector images{labels};
  if (intensity) {
    check_scalar("measure_labels", *intensity, "the intensity image");
    check_same_grid("measure_labels", labels, *intensity);
    images = evaluate({labels, *intensity}, context);
  }
  const LabelTable shapes = table_of(TallyLabels::Kind::shapes, images, context);
  std::vector<LabelMeasures> all;
  for (const LabelTable::Row row : shapes.rows())
    all.push_back(shape_measures(row, labels.geometry()));
  if (!intensity) return all;

  std::vector<TallyLabels::Range> ranges;
  std::ranges::transform(all, std::back_inserter(ranges), range_of);
  const LabelTable moments =
      table_of(TallyLabels::Kind::moments, images, context, std::move(ranges));
  auto label = all.begin();
  for (const LabelTable::Row row : moments.rows()) add_intensities(*label++, row);
  return all;
}

}  // namespace voxlane
