// Four neighbouring rows take turns in the lanes, so that a vector holds a compact brick.

#include "device/cpu/rows.hpp"
#include "ops/invert/unwarp.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/invert/unwarp_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/invert/search-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

constexpr int64_t bundle_width = 256;
constexpr int64_t bundle_rows = 4;

template <int Taps>
class BundleSolver {
 public:
  BundleSolver(const Unwarp& op, std::span<const Tile> inputs, const Tile& output)
      : op_(op),
        searcher_(op.search, reinterpret_cast<const float*>(inputs[0].host_at({0, 0, 0})),
                  inputs[0].extent, inputs[0].components,
                  {1, inputs[0].row_stride(), inputs[0].slice_stride(), inputs[0].plane_stride()}) {
    for (int c = 0; c < 4; ++c) {
      if (inputs.size() > 1) earlier_.push_back(inputs[1].plane(c));
      planes_.push_back(output.plane(c));
    }
  }

  void run(const Box& bundle) {
    const int64_t width = bundle.size[0];
    const int64_t rows = bundle.size[1] * bundle.size[2];
    const auto first_of = [&](int64_t row) { return bundle.block_at(row, {width, 1, 1}).start; };
    // A bundle on an edge repeats its last row.
    for (int64_t row = 0; row < bundle_rows; ++row)
      aim(row, first_of(std::min(row, rows - 1)), width);
    for (int64_t at = 0; at < width * bundle_rows; at += lanes_of(floats)) {
      const auto load = [&](const auto& of) HWY_ATTR {
        return std::array{hn::Load(floats, &of[0][at]), hn::Load(floats, &of[1][at]),
                          hn::Load(floats, &of[2][at])};
      };
      const auto solution = searcher_.solve(load(wholes_), load(parts_));
      for (int i = 0; i < 3; ++i) hn::Store(solution.move[i], floats, &found_[i][at]);
      hn::Store(solution.miss, floats, &found_[3][at]);
    }
    for (int64_t row = 0; row < rows; ++row) deliver(row, first_of(row), width);
  }

 private:
  using Lanes = std::array<float, bundle_rows * bundle_width>;
  using Row = std::array<float, bundle_width>;

  static constexpr hn::ScalableTag<float> floats{};

  void aim(int64_t row, const Index& first, int64_t width) {
    auto& so_far = so_far_[row];
    for (std::size_t c = 0; c < earlier_.size(); ++c)
      load_row(earlier_[c], first, width, so_far[c].data());
    const Point start =
        op_.of_index({0, static_cast<double>(first[1]), static_cast<double>(first[2])});
    for (int64_t i = 0; i < 3; ++i) {
      const double* factors = &op_.of_displacement[3 * i];
      for (int64_t x = 0; x < width; ++x) {
        double position = start[i] + op_.of_index.matrix[3 * i] * static_cast<double>(first[0] + x);
        if (!earlier_.empty())
          position +=
              factors[0] * so_far[0][x] + factors[1] * so_far[1][x] + factors[2] * so_far[2][x];
        const int64_t at = x * bundle_rows + row;
        std::tie(wholes_[i][at], parts_[i][at]) = searcher_.split(position, static_cast<int>(i));
      }
    }
  }

  void deliver(int64_t row, const Index& first, int64_t width) const {
    Row values;
    for (int64_t c = 0; c < 3; ++c) {
      const auto factor = [&](int i) { return static_cast<float>(op_.of_move[3 * c + i]); };
      const std::array factors{factor(0), factor(1), factor(2)};
      for (int64_t x = 0; x < width; ++x) {
        const int64_t at = x * bundle_rows + row;
        values[x] = so_far_[row][c][x] + (factors[0] * found_[0][at] + factors[1] * found_[1][at] +
                                          factors[2] * found_[2][at]);
      }
      store_row(values.data(), width, planes_[c], first);
    }
    for (int64_t x = 0; x < width; ++x)
      values[x] = so_far_[row][3][x] + found_[3][x * bundle_rows + row];
    store_row(values.data(), width, planes_[3], first);
  }

  const Unwarp& op_;
  WarpSearcher<Taps, hn::ScalableTag<float>, float> searcher_;
  std::vector<Tile> earlier_, planes_;
  alignas(64) std::array<Lanes, 3> wholes_{};
  alignas(64) std::array<Lanes, 3> parts_{};
  alignas(64) std::array<Lanes, 4> found_{};
  std::array<std::array<Row, 4>, bundle_rows> so_far_{};
};

template <int Taps>
void unwarp_bundles(const Unwarp& op, std::span<const Tile> inputs, const Tile& output,
                    const Box& block) {
  BundleSolver<Taps> solver(op, inputs, output);
  const Index bundle = block.size[2] > 1 ? Index{bundle_width, 2, 2} : Index{bundle_width, 4, 1};
  const int64_t count = Box::whole(block.block_counts(bundle)).count();
  for (int64_t i = 0; i < count; ++i) solver.run(block.block_at(i, bundle));
}

void unwarp_block(const Unwarp& op, std::span<const Tile> inputs, const Tile& output,
                  const Box& block) {
  if (op.is_bspline) return unwarp_bundles<4>(op, inputs, output, block);
  unwarp_bundles<2>(op, inputs, output, block);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(unwarp_block);

void Unwarp::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, {256, 16, 8}, [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(unwarp_block)(*this, inputs, output, block);
  });
}

}  // namespace voxlane
#endif
