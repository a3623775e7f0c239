#include "ops/field/line_transform.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "ops/numbers.hpp"

namespace voxlane {

int64_t line_length_for(int64_t values) {
  const int64_t least = std::max<int64_t>(divide_up(values, 2), 2);
  int64_t best = std::numeric_limits<int64_t>::max();
  // Each odd factor takes a pass of its own, so there are at most two.
  for (const int64_t odd : {1, 3, 5, 9, 15, 25}) {
    const auto power = static_cast<int64_t>(std::bit_ceil<std::uint64_t>(divide_up(least, odd)));
    best = std::min(best, odd * power);
  }
  return best;
}

std::vector<int> line_radices(int64_t length) {
  std::vector<int> radices;
  for (const int radix : {8, 4, 2, 3, 5}) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  return radices;
}

Image line_factors(int64_t length, PixelType real) {
  std::vector<double> parts;
  const auto add_turn = [&](int64_t numerator, int64_t denominator) {
    const double angle =
        2 * std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator);
    parts.insert(parts.end(), {std::cos(angle), std::sin(angle)});
  };
  for (int64_t j = 0; j < length; ++j) add_turn(j, 4 * length);
  add_turn(0, 1);
  int64_t span = 1;
  for (const int radix : line_radices(length)) {
    for (int64_t i = span; i < radix * span; ++i) add_turn(-(i / span) * (i % span), radix * span);
    span *= radix;
  }
  return numbers(parts, real);
}

Box LineTransform::input_box(int input, const Box& output, const Index& extent) const {
  if (input == 1) return Box::whole(extent);
  if (input == 2) {
    const Box first{weights_row(output.start, extent), {length, 1, 1}};
    return first.hull({weights_row(output.last(), extent), first.size});
  }
  Box lines = output;
  lines.size[axis] = extent[axis];
  return lines;
}

}  // namespace voxlane
