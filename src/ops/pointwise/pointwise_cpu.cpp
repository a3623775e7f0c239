// Each term has a row of its own, short enough for all to stay in the first-level cache.

#include <algorithm>
#include <vector>

#include "core/types.hpp"
#include "device/cpu/rows.hpp"
#include "ops/pointwise/pointwise.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/pointwise/pointwise_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int64_t row_length = 512;

template <class Real>
void combine(Opcode opcode, const Real* left, const Real* right, Real* out, int64_t count) {
  const hn::ScalableTag<Real> d;
  using V = hn::Vec<decltype(d)>;
  const auto each = [=](auto function) HWY_ATTR {
    for (int64_t i = 0; i < count; i += lanes_of(d)) {
      hn::Store(function(hn::LoadU(d, left + i), hn::LoadU(d, right + i)), d, out + i);
    }
  };
  const auto flag = [=](auto mask) HWY_ATTR { return hn::IfThenElseZero(mask, hn::Set(d, 1)); };
  // clang-format off
  switch (opcode) {
    case Opcode::add: return each([](V a, V b) HWY_ATTR { return hn::Add(a, b); });
    case Opcode::subtract: return each([](V a, V b) HWY_ATTR { return hn::Sub(a, b); });
    case Opcode::multiply: return each([](V a, V b) HWY_ATTR { return hn::Mul(a, b); });
    case Opcode::divide: return each([](V a, V b) HWY_ATTR { return hn::Div(a, b); });
    case Opcode::at_least: return each([](V a, V b) HWY_ATTR { return hn::IfThenElse(hn::Lt(a, b), b, a); });
    case Opcode::at_most: return each([](V a, V b) HWY_ATTR { return hn::IfThenElse(hn::Gt(a, b), b, a); });
    case Opcode::equal: return each([=](V a, V b) HWY_ATTR { return flag(hn::Eq(a, b)); });
    // Highway's Ne is false for NaN on some targets.
    case Opcode::not_equal: return each([=](V a, V b) HWY_ATTR { return flag(hn::Not(hn::Eq(a, b))); });
    case Opcode::less: return each([=](V a, V b) HWY_ATTR { return flag(hn::Lt(a, b)); });
    case Opcode::less_equal: return each([=](V a, V b) HWY_ATTR { return flag(hn::Le(a, b)); });
    case Opcode::greater: return each([=](V a, V b) HWY_ATTR { return flag(hn::Gt(a, b)); });
    case Opcode::greater_equal: return each([=](V a, V b) HWY_ATTR { return flag(hn::Ge(a, b)); });
    default: ensure(false, "not an opcode of two terms");
  }
  // clang-format on
}

/// Moves each value to the nearest one of an integer type.
template <class Real>
void saturate(const Real* values, PixelType type, Real* out, int64_t count) {
  const hn::ScalableTag<Real> d;
  const auto [lowest, highest] = limits_of(type);
  const auto low = hn::Set(d, static_cast<Real>(lowest));
  const auto high = hn::Set(d, static_cast<Real>(highest));
  for (int64_t i = 0; i < count; i += lanes_of(d)) {
    const auto value = hn::LoadU(d, values + i);
    const auto number = hn::IfThenElseZero(hn::Eq(value, value), value);
    hn::Store(hn::Round(hn::Min(hn::Max(number, low), high)), d, out + i);
  }
}

class Interpreter {
 public:
  Interpreter(const std::vector<Term>& terms, std::span<const Tile> inputs)
      : terms_(terms), inputs_(inputs) {
    // What is the same for every voxel is computed once.
    std::vector<bool> varies;
    for (int i = 0; i < std::ssize(terms); ++i) {
      const Term& term = terms[i];
      varies.push_back(term.opcode == Opcode::voxel ||
                       (term.opcode >= Opcode::convert && varies[term.a]) ||
                       (term.opcode > Opcode::convert && varies[term.b]));
      if (varies.back()) {
        varying_.push_back(i);
      } else {
        compute(i, {}, row_length);
      }
    }
  }

  void run(const Index& first, int64_t count, const Tile& output) {
    for (const int term : varying_) compute(term, first, count);
    convert_values(values_[varying_.back()], exact_real(output.type), output.host_at(first),
                   output.type, count);
  }

 private:
  template <class Real>
  Real* own_row(std::size_t term) const {
    return reinterpret_cast<Real*>(rows_.data() + term * row_length);
  }

  template <class Real>
  const Real* values_of(int term) const {
    return static_cast<const Real*>(values_[term]);
  }

  void compute(int term, const Index& first, int64_t count) {
    values_[term] = exact_real(terms_[term].type) == PixelType::float32
                        ? compute(terms_[term], first, count, own_row<float>(term))
                        : compute(terms_[term], first, count, own_row<double>(term));
  }

  /// Gives where the values are: in `out`, unless they already stand elsewhere.
  template <class Real>
  const void* compute(const Term& term, const Index& first, int64_t count, Real* out) {
    if (term.opcode == Opcode::convert) return convert(term, count, out);
    if (term.opcode == Opcode::voxel) {
      const bool in_place = term.type == pixel_type_of<Real>() && count % row_padding == 0;
      if (in_place) return inputs_[term.a].host_at(first);
      load_row(inputs_[term.a], first, count, out);
    } else if (term.opcode > Opcode::convert) {
      combine(term.opcode, values_of<Real>(term.a), values_of<Real>(term.b), out, count);
    } else {
      auto value = static_cast<Real>(term.value);
      if (term.opcode == Opcode::uniform) load_row(inputs_[term.a], {term.b, 0, 0}, 1, &value);
      std::fill_n(out, count, value);
    }
    return out;
  }

  template <class Real>
  const void* convert(const Term& term, int64_t count, Real* out) {
    constexpr PixelType to = pixel_type_of<Real>();
    const PixelType from = exact_real(terms_[term.a].type);
    if (!is_integer(term.type) || terms_[term.a].opcode >= Opcode::equal) {
      if (from == to) return values_[term.a];
      convert_values(values_[term.a], from, out, to, count);
    } else if (from == to) {
      saturate(values_of<Real>(term.a), term.type, out, count);
    } else {
      // Rounding to float first could turn 0.50000001 into a tie.
      auto* wide = own_row<double>(terms_.size());
      convert_values(values_[term.a], from, wide, PixelType::float64, count);
      saturate(wide, term.type, wide, count);
      convert_values(wide, PixelType::float64, out, to, count);
    }
    return out;
  }

  const std::vector<Term>& terms_;
  std::span<const Tile> inputs_;
  std::vector<int> varying_;
  std::vector<const void*> values_ = std::vector<const void*>(terms_.size());
  Scratch<double> rows_{(std::ssize(terms_) + 1) * row_length};
};

void interpret_block(const std::vector<Term>& terms, std::span<const Tile> inputs,
                     const Tile& output, const Box& block) {
  Interpreter interpreter(terms, inputs);
  // Rows that follow one another in every tile are taken as one long row.
  const auto unbroken = [&](const Term& term) {
    return term.opcode != Opcode::voxel || inputs[term.a].row_stride() == block.size[0];
  };
  const bool joined = output.row_stride() == block.size[0] && std::ranges::all_of(terms, unbroken);
  const int64_t rows = joined ? block.size[1] : 1;
  const int64_t length = rows * block.size[0];
  for (int64_t z = block.start[2]; z < block.end(2); ++z) {
    for (int64_t y = block.start[1]; y < block.end(1); y += rows) {
      for (int64_t x = 0; x < length; x += row_length) {
        interpreter.run({block.start[0] + x, y, z}, std::min(row_length, length - x), output);
      }
    }
  }
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(interpret_block);

void Pointwise::run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const {
  cpu.for_each_block(output.box, row_blocks(output.box), [&](const Box& block) {
    HWY_DYNAMIC_DISPATCH(interpret_block)(terms_, inputs, output, block);
  });
}

}  // namespace voxlane
#endif
