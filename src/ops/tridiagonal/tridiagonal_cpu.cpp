// A task takes sequences side by side, one in each SIMD lane: whole lines, or the chunks of long
// ones.

#include "ops/tridiagonal/sequences.hpp"
#include "ops/tridiagonal/tridiagonal.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/tridiagonal/tridiagonal_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Rows = TridiagonalPass::Rows;
using Task = TridiagonalPass::Task;

template <class Real>
class Systems {
 public:
  Systems(const TridiagonalPass& pass, std::span<const Tile> inputs, const Box& block)
      : pass_(pass), inputs_(inputs), block_(block) {}

  void run(const Tile& output) {
    load_rows();
    if (pass_.task == Task::solve) {
      solve();
      return sequences_.store(d_, output);
    }
    Box ends = block_;
    ends.start[pass_.axis] = block_.start[pass_.axis] / length_ * 2;
    ends.size[pass_.axis] = divide_up(block_.size[pass_.axis], length_) * 2;
    const Sequences<Real> pairs(ends, pass_.axis, 2);
    const int64_t last = (length_ - 1) * lanes;
    if (pass_.task == Task::reduce) {
      reduce();
      int component = 0;
      for (Real* part : {l_, u_, e_, d_}) {
        std::copy_n(part + last, lanes, part + lanes);
        pairs.store(part, output.plane(component++));
      }
      return;
    }
    const Scratch<Real> known(2 * lanes);
    pairs.load(inputs_.back(), known.data());
    for (const int64_t row : {int64_t{0}, last}) {
      std::fill_n(l_ + row, lanes, 0);
      std::fill_n(u_ + row, lanes, 0);
      std::fill_n(e_ + row, lanes, 1);
      std::copy_n(known.data() + std::min(row, lanes), lanes, d_ + row);
    }
    solve();
    sequences_.store(d_, output);
  }

 private:
  static constexpr int64_t lanes = Sequences<Real>::lanes;
  static constexpr hn::ScalableTag<Real> tag{};

  static auto at(const Real* values) { return hn::Load(tag, values); }

  /// These plain loops are vectorised by the compiler.
  void load_rows() {
    const auto [first, lower, middle, upper] = pass_.planes_of(inputs_);
    const auto coupling = static_cast<Real>(pass_.coupling);
    const int64_t cells = length_ * lanes;
    sequences_.load(first, d_);
    if (pass_.rows == Rows::uniform) {
      std::fill_n(l_, cells, coupling);
      std::fill_n(u_, cells, coupling);
    } else if (pass_.rows == Rows::diffusion) {
      sequences_.load(middle, e_, 1);
      for (int64_t i = 0; i < cells; ++i) l_[i] = (e_[i - lanes] + e_[i]) * (coupling / 2);
      for (int64_t i = 0; i < cells; ++i) u_[i] = (e_[i] + e_[i + lanes]) * (coupling / 2);
    } else {
      sequences_.load(lower, l_);
      sequences_.load(middle, e_);
      sequences_.load(upper, u_);
    }
    if (pass_.rows == Rows::uniform || pass_.rows == Rows::diffusion) std::fill_n(e_, cells, 1);

    if (block_.start[pass_.axis] == 0) sequences_.fill(l_, 0, 0);
    const int64_t size = block_.size[pass_.axis];
    if (block_.end(pass_.axis) == first.extent[pass_.axis]) sequences_.fill(u_, size - 1, 0);
    // Rows beyond the line's end say x = 0.
    for (int64_t position = size; position % length_ != 0; ++position) {
      sequences_.fill(l_, position, 0);
      sequences_.fill(u_, position, 0);
      sequences_.fill(e_, position, 1);
    }
    if (pass_.rows != Rows::matrix) return;
    for (int64_t i = 0; i < cells; ++i) e_[i] = e_[i] + l_[i] + u_[i];
    for (Real* part : {l_, u_}) std::transform(part, part + cells, part, std::negate<>());
  }

  /// Thomas's algorithm, which leaves the solution in d.
  void solve() const {
    const auto one = hn::Set(tag, 1);
    // The row before the first is zeros, and is coupled to nothing.
    std::fill_n(e_ - lanes, lanes, 0);
    for (int64_t i = 0; i < length_ * lanes; i += lanes_of(tag)) {
      const auto e = hn::MulAdd(at(l_ + i), at(e_ + i - lanes), at(e_ + i));
      const auto d = hn::MulAdd(at(l_ + i), at(d_ + i - lanes), at(d_ + i));
      const auto scale = hn::Div(one, hn::Add(at(u_ + i), e));
      hn::Store(hn::Mul(at(u_ + i), scale), tag, u_ + i);
      hn::Store(hn::Mul(e, scale), tag, e_ + i);
      hn::Store(hn::Mul(d, scale), tag, d_ + i);
    }
    for (int64_t i = (length_ - 1) * lanes - lanes_of(tag); i >= 0; i -= lanes_of(tag)) {
      hn::Store(hn::MulAdd(at(u_ + i), at(d_ + i + lanes), at(d_ + i)), tag, d_ + i);
    }
  }

  /// Eliminates all rows but the first and the last.
  void reduce() const {
    for (int64_t i = lanes; i < (length_ - 1) * lanes; i += lanes_of(tag)) {
      const auto scale =
          hn::Div(hn::Set(tag, 1), hn::Add(hn::Add(at(l_ + i), at(u_ + i)), at(e_ + i)));
      const auto merge_into = [&](int64_t other, Real* coupling) HWY_ATTR {
        const auto share = hn::Mul(at(coupling + other), scale);
        hn::Store(hn::Mul(share, at(coupling + i)), tag, coupling + other);
        for (Real* part : {e_, d_}) {
          hn::Store(hn::MulAdd(share, at(part + i), at(part + other)), tag, part + other);
        }
      };
      merge_into(i % lanes, u_);
      merge_into(i + lanes, l_);
    }
  }

  const TridiagonalPass& pass_;
  std::span<const Tile> inputs_;
  Box block_;
  int64_t length_ = pass_.task == Task::solve ? block_.size[pass_.axis] : pass_.chunk;
  Sequences<Real> sequences_{block_, pass_.axis, length_};
  /// Each part has a spare row before it and after it.
  int64_t pitch_ = (length_ + 2) * lanes;
  Scratch<Real> parts_{4 * pitch_};
  Real* l_ = parts_.data() + lanes;
  Real* u_ = l_ + pitch_;
  Real* e_ = u_ + pitch_;
  Real* d_ = e_ + pitch_;
};

void solve_block(const TridiagonalPass& pass, std::span<const Tile> inputs, const Tile& output,
                 const Box& block) {
  if (output.type == PixelType::float32) return Systems<float>(pass, inputs, block).run(output);
  Systems<double>(pass, inputs, block).run(output);
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(solve_block);

void TridiagonalPass::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  constexpr int64_t lanes = Sequences<float>::lanes;
  const Box lines = input_box(0, output.box, inputs[0].extent);
  const int across = axis == 0 ? 1 : 0;
  Index block{1, 1, 1};
  if (axis != 0 || task == Task::solve) block[across] = std::min(lines.size[across], lanes);
  block[axis] = task == Task::solve ? lines.size[axis] : lanes / block[across] * chunk;
  cpu.for_each_block(lines, block, [&](const Box& part) {
    HWY_DYNAMIC_DISPATCH(solve_block)(*this, inputs, output, part);
  });
}

}  // namespace voxlane
#endif
