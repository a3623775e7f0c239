#include "ops/gvf/dot.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/gvf/dot_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

double dot_portion(std::span<const Tile> inputs, const Box& portion) {
  const hn::ScalableTag<double> d;
  constexpr int64_t most = 1024;
  const std::array rows{Scratch<double>(most), Scratch<double>(most)};
  auto sums = hn::Zero(d);
  for (int component = 0; component < inputs[0].components; ++component) {
    const std::array planes{inputs[0].plane(component), inputs[1].plane(component)};
    for (int64_t first = 0; first < portion.count(); first += most) {
      const int64_t count = std::min(most, portion.count() - first);
      for (int i = 0; i < 2; ++i) {
        load_row(planes[i], {first, portion.start[1], portion.start[2]}, count, rows[i].data());
        std::fill(rows[i].data() + count, rows[i].data() + most, 0.0);
      }
      for (int64_t x = 0; x < count; x += lanes_of(d)) {
        sums = hn::MulAdd(hn::Load(d, rows[0].data() + x), hn::Load(d, rows[1].data() + x), sums);
      }
    }
  }
  return hn::GetLane(hn::SumOfLanes(d, sums));
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(dot_portion);

void DotPortions::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, {1, 1, 1}, [&](const Box& result) {
    const double sum = HWY_DYNAMIC_DISPATCH(dot_portion)(inputs, portions_.behind(result));
    store_row(&sum, 1, output, result.start);
  });
}

}  // namespace voxlane
#endif
