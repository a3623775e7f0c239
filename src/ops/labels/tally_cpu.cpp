// A row is taken a run of one label at a time.

#include <cmath>
#include <limits>
#include <mutex>

#include "ops/labels/tally.hpp"
#include "ops/staged_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/labels/tally_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Field = LabelTable::Field;
using Fields = std::array<Field, TallyLabels::most + 1>;

constexpr hn::ScalableTag<double> doubles;
constexpr double infinity = std::numeric_limits<double>::infinity();

/// A NaN must end the row.
int64_t run_length(const double* labels) {
  const auto label = hn::Set(doubles, labels[0]);
  for (int64_t x = 0;; x += lanes_of(doubles)) {
    const auto other =
        hn::FindFirstTrue(doubles, hn::Not(hn::Eq(hn::LoadU(doubles, labels + x), label)));
    if (other >= 0) return x + other;
  }
}

/// Calls `body` with vectors of a run's values, and which of them are finite and in the run.
void for_each_vector(const double* values, int64_t count, const auto& body) {
  for (int64_t x = 0; x < count; x += lanes_of(doubles)) {
    const auto value = hn::LoadU(doubles, values + x);
    body(value, hn::And(hn::FirstN(doubles, std::min(count - x, lanes_of(doubles))),
                        hn::Lt(hn::Abs(value), hn::Set(doubles, infinity))));
  }
}

void add_shape(Fields& row, const Index& first, int64_t count, const double* values) {
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t more = axis == 0 ? count - 1 : 0;
    row[TallyLabels::index_sums + axis] = count * first[axis] + count * more / 2;
    row[TallyLabels::lowest + axis] = ~first[axis];
    row[TallyLabels::highest + axis] = first[axis] + more;
  }
  if (!values) return;
  auto least = hn::Set(doubles, infinity);
  auto most = hn::Neg(least);
  for_each_vector(values, count, [&](auto value, auto counts) HWY_ATTR {
    least = hn::IfThenElse(counts, hn::Min(least, value), least);
    most = hn::IfThenElse(counts, hn::Max(most, value), most);
  });
  const double low = hn::GetLane(hn::MinOfLanes(doubles, least)) + 0;
  if (low == infinity) return;
  row[TallyLabels::least] = ~TallyLabels::field_of(low);
  row[TallyLabels::most] = TallyLabels::field_of(hn::GetLane(hn::MaxOfLanes(doubles, most)) + 0);
}

void add_moments(Fields& row, const TallyLabels::Range& range, int64_t count,
                 const double* values) {
  const auto scale = hn::Set(doubles, range.scale);
  const auto origin = hn::Set(doubles, range.origin * range.scale);
  auto sum = hn::Zero(doubles);
  auto squares = hn::Zero(doubles);
  row[TallyLabels::finite] = 0;
  for_each_vector(values, count, [&](auto value, auto counts) HWY_ATTR {
    const auto share = hn::IfThenElseZero(counts, hn::Sub(hn::Mul(value, scale), origin));
    sum = hn::Add(sum, share);
    squares = hn::MulAdd(share, share, squares);
    row[TallyLabels::finite] += hn::CountTrue(doubles, counts);
  });
  const auto split = [&](int field, auto lanes) HWY_ATTR {
    constexpr double unit = 1 << TallyLabels::part_bits;
    const double high = hn::GetLane(hn::SumOfLanes(doubles, lanes)) * unit;
    row[field] = static_cast<Field>(high);
    row[field + 1] = static_cast<Field>(std::rint((high - std::floor(high)) * unit));
  };
  split(TallyLabels::sum, sum);
  split(TallyLabels::squares, squares);
}

void tally_block(const TallyLabels& op, std::span<const Tile> inputs, const Box& block,
                 LabelTable& table) {
  const int64_t width = block.size[0];
  const Scratch<double> labels(width + row_padding);
  const Scratch<double> values(width + row_padding);
  labels.data()[width] = std::numeric_limits<double>::quiet_NaN();
  for_each_row(block, [&](const Index& first) HWY_ATTR {
    load_row(inputs[0], first, width, labels.data());
    if (inputs.size() > 1) load_row(inputs[1], first, width, values.data());
    for (int64_t x = 0, count = 0; x < width; x += count) {
      const double label = labels.data()[x];
      if (!(label >= 0 && label < 0x1p32) || label != std::floor(label)) op.refuse_labels();
      count = run_length(labels.data() + x);
      if (label == 0) continue;
      Fields row{static_cast<Field>(label), static_cast<Field>(count)};
      const double* run = inputs.size() > 1 ? values.data() + x : nullptr;
      if (op.kind() == TallyLabels::Kind::shapes) {
        add_shape(row, {x, first[1], first[2]}, count, run);
      } else if (op.kind() == TallyLabels::Kind::moments) {
        const auto range =
            std::ranges::lower_bound(op.ranges(), label, {}, &TallyLabels::Range::label);
        ensure(range != op.ranges().end(), "an image changed between two passes");
        add_moments(row, *range, count, run);
      }
      table.merge(std::span(row).first(table.width()));
    }
  });
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(tally_block);

void TallyLabels::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  LabelTable& table = table_for(output);
  const Box rows = rows_behind(output.box, inputs[0].extent);
  std::mutex mutex;
  cpu.for_each_block(rows, rows.stretch(std::max<int64_t>(rows.size[0], 1 << 18)),
                     [&](const Box& block) {
                       LabelTable own = empty_table(kind_);
                       HWY_DYNAMIC_DISPATCH(tally_block)(*this, inputs, block, own);
                       const std::scoped_lock lock(mutex);
                       table.merge(own);
                     });
}

}  // namespace voxlane
#endif
