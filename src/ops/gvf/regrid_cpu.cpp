// For each row of the result, the input's rows are mixed along y and z, and then gathered along x.

#include "ops/gvf/regrid.hpp"
#include "ops/staged_block.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/gvf/regrid_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
class BlockRegrid {
 public:
  BlockRegrid(const Regrid& op, const Box& block, const Index& extent)
      : op_(op), block_(block), staged_(op.input_box(0, block, extent)) {
    for (int64_t x = 0; x < block.size[0]; ++x) {
      firsts_.data()[x] = static_cast<Place>(taps_[x].first - staged_.box().start[0]);
      for (int i = 0; i < op.tap_count(0); ++i)
        weights_.data()[i * pitch_ + x] = taps_[x].weights[i];
    }
  }

  void run(const Tile& input, const Tile& output) const {
    staged_.load(input, Border::nearest, pixel_type_of<Real>());
    const auto [width, height, depth] = block_.size;
    for_each_row(block_, [&](const Index& first) HWY_ATTR {
      mix_rows(taps_[width + first[1] - block_.start[1]],
               taps_[width + height + first[2] - block_.start[2]]);
      gather();
      store_row(result_.data(), width, output, first);
    });
  }

 private:
  using Taps = Regrid::Taps<Real>;
  using Place = hwy::MakeSigned<Real>;
  static constexpr hn::ScalableTag<Real> d{};

  void mix_rows(const Taps& along_y, const Taps& along_z) const {
    const Box& box = staged_.box();
    std::array<std::pair<const Real*, Real>, std::size_t{Regrid::most_taps} * Regrid::most_taps>
        rows;
    std::size_t count = 0;
    for (int k = 0; k < op_.tap_count(2) && along_z.first + k < box.end(2); ++k) {
      for (int j = 0; j < op_.tap_count(1) && along_y.first + j < box.end(1); ++j) {
        rows[count++] = {staged_.at({box.start[0], along_y.first + j, along_z.first + k}),
                         along_y.weights[j] * along_z.weights[k]};
      }
    }
    for (int64_t x = 0; x < box.size[0]; x += lanes_of(d)) {
      auto sum = hn::Zero(d);
      for (const auto& [row, weight] : std::span(rows).first(count)) {
        sum = hn::MulAdd(hn::Set(d, weight), hn::LoadU(d, row + x), sum);
      }
      hn::Store(sum, d, mixed_.data() + x);
    }
    // Taps without weight may lie here.
    std::fill_n(mixed_.data() + box.size[0], Regrid::most_taps, Real{0});
  }

  void gather() const {
    const int count = op_.tap_count(0);
    for (int64_t x = 0; x < block_.size[0]; x += lanes_of(d)) {
      const auto firsts = hn::Load(hn::ScalableTag<Place>(), firsts_.data() + x);
      auto sum = hn::Zero(d);
      for (int i = 0; i < count; ++i) {
        sum = hn::MulAdd(hn::Load(d, weights_.data() + i * pitch_ + x),
                         hn::GatherIndex(d, mixed_.data() + i, firsts), sum);
      }
      hn::Store(sum, d, result_.data() + x);
    }
  }

  const Regrid& op_;
  Box block_;
  StagedBlock<Real> staged_;
  std::vector<Taps> taps_ = op_.taps_of<Real>(block_);
  int64_t pitch_ = round_up(block_.size[0], row_padding);
  /// The taps along x, as rows.
  Scratch<Place> firsts_{pitch_};
  Scratch<Real> weights_{Regrid::most_taps * pitch_};
  Scratch<Real> mixed_{staged_.box().size[0] + row_padding};
  Scratch<Real> result_{pitch_};
};

template <class Real>
void regrid(const Regrid& op, const Tile& input, const Tile& output, const Box& block) {
  const BlockRegrid<Real> each(op, block, input.extent);
  for (int c = 0; c < output.components; ++c) each.run(input.plane(c), output.plane(c));
}

void regrid_block(const Regrid& op, const Tile& input, const Tile& output, const Box& block) {
  if (output.type == PixelType::float32) return regrid<float>(op, input, output, block);
  regrid<double>(op, input, output, block);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(regrid_block);

void Regrid::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, {256, 16, 8}, [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(regrid_block)(*this, inputs[0], output, block);
  });
}

}  // namespace voxlane
#endif
