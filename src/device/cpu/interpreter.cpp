#include "device/cpu/interpreter.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "core/types.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/cpu/interpreter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "device/cpu/exponential-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Highway's own is defined for positive, finite numbers alone.
template <class Tag, class Vector>
HWY_INLINE Vector logarithm(Tag d, Vector x) {
  const auto zero = hn::Zero(d);
  const auto is_usual = hn::And(hn::Gt(x, zero), hn::IsFinite(x));
  const auto unusual = hn::IfThenElse(hn::Eq(x, zero), hn::Neg(hn::Inf(d)), hn::Sqrt(x));
  return hn::IfThenElse(is_usual, hn::Log(d, hn::IfThenElse(is_usual, x, hn::Set(d, 1))), unusual);
}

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
    case Opcode::exponential: return each([=](V a, V) HWY_ATTR { return exponential(d, a); });
    case Opcode::logarithm: return each([=](V a, V) HWY_ATTR { return logarithm(d, a); });
    case Opcode::square_root: return each([](V a, V) HWY_ATTR { return hn::Sqrt(a); });
    case Opcode::truncate: return each([](V a, V) HWY_ATTR { return hn::Trunc(a); });
    case Opcode::add: return each([](V a, V b) HWY_ATTR { return hn::Add(a, b); });
    case Opcode::subtract: return each([](V a, V b) HWY_ATTR { return hn::Sub(a, b); });
    case Opcode::multiply: return each([](V a, V b) HWY_ATTR { return hn::Mul(a, b); });
    case Opcode::divide: return each([](V a, V b) HWY_ATTR { return hn::Div(a, b); });
    case Opcode::at_least: return each([](V a, V b) HWY_ATTR { return hn::IfThenElse(hn::Lt(a, b), b, a); });
    case Opcode::at_most: return each([](V a, V b) HWY_ATTR { return hn::IfThenElse(hn::Gt(a, b), b, a); });
    case Opcode::masked: return each([=](V a, V b) HWY_ATTR { return hn::IfThenZeroElse(hn::Eq(b, hn::Zero(d)), a); });
    case Opcode::equal: return each([=](V a, V b) HWY_ATTR { return flag(hn::Eq(a, b)); });
    // Highway's Ne is false for NaN on some targets.
    case Opcode::not_equal: return each([=](V a, V b) HWY_ATTR { return flag(hn::Not(hn::Eq(a, b))); });
    case Opcode::less: return each([=](V a, V b) HWY_ATTR { return flag(hn::Lt(a, b)); });
    case Opcode::less_equal: return each([=](V a, V b) HWY_ATTR { return flag(hn::Le(a, b)); });
    case Opcode::greater: return each([=](V a, V b) HWY_ATTR { return flag(hn::Gt(a, b)); });
    case Opcode::greater_equal: return each([=](V a, V b) HWY_ATTR { return flag(hn::Ge(a, b)); });
    default: ensure(false, "not an opcode of other terms");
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
    // Adding 0 turns -0 into the 0 that an integer would hold.
    hn::Store(hn::Add(hn::Round(hn::Min(hn::Max(number, low), high)), hn::Zero(d)), d, out + i);
  }
}

void combine_rows(Opcode opcode, PixelType real, const void* left, const void* right, void* out,
                  int64_t count) {
  with_real(real, [&]<class Real>(Real) HWY_ATTR {
    combine(opcode, static_cast<const Real*>(left), static_cast<const Real*>(right),
            static_cast<Real*>(out), count);
  });
}

void saturate_row(PixelType real, const void* values, PixelType type, void* out, int64_t count) {
  with_real(real, [&]<class Real>(Real) HWY_ATTR {
    saturate(static_cast<const Real*>(values), type, static_cast<Real*>(out), count);
  });
}

}  // namespace
}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace voxlane {

HWY_EXPORT(combine_rows);
HWY_EXPORT(saturate_row);

Interpreter::Interpreter(const Hook& hook) : formula_(hook.formula), inputs_(hook.inputs) {
  std::vector<bool> varies;
  for (int i = 0; i < std::ssize(formula_); ++i) {
    const Term& term = formula_[i];
    varies.push_back(term.opcode <= Opcode::voxel || (term.has_term_a() && varies[term.a]) ||
                     (term.has_term_b() && varies[term.b]));
    if (varies.back()) {
      varying_.push_back(i);
    } else {
      values_[i] = compute(i, row_length);
    }
  }
}

Interpreter& Interpreter::of(const Tile& tile) {
  auto& own = tile.hook->interpreters.local();
  if (!own) own = std::make_shared<Interpreter>(*tile.hook);
  return *own;
}

void Interpreter::run(const void* source, PixelType from, void* destination, PixelType to,
                      Index first, int component, int64_t count) {
  for (int64_t done = 0; done < count; done += row_length, first[0] += row_length) {
    const int64_t length = std::min(row_length, count - done);
    // Only the first term reads memory, which would lie idle during the others.
    const auto* next = static_cast<const std::byte*>(source) + (done + length) * size_of(from);
    const int64_t next_bytes = std::min(row_length, count - done - length) * size_of(from);
    for (int64_t byte = 0; byte < next_bytes; byte += 64) hwy::Prefetch(next + byte);
    for (const int i : varying_) {
      const Term& term = formula_[i];
      if (term.opcode == Opcode::passing) {
        values_[i] =
            read(i, static_cast<const std::byte*>(source) + done * size_of(from), from, length);
      } else if (term.opcode == Opcode::voxel) {
        const Tile& input = inputs_[term.a];
        const int64_t plane = input.components > 1 ? component * input.plane_stride() : 0;
        values_[i] = read(i, input.host_at(first) + plane * size_of(term.type), term.type, length);
      } else {
        values_[i] = compute(i, length);
      }
    }
    convert_values(values_.back(), exact_real(formula_.back().type),
                   static_cast<std::byte*>(destination) + done * size_of(to), to, length);
  }
}

const void* Interpreter::read(int term, const void* source, PixelType type, int64_t count) const {
  const PixelType real = exact_real(formula_[term].type);
  if (type == real && count % row_padding == 0) return source;
  convert_values(source, type, own_row(term), real, count);
  return own_row(term);
}

const void* Interpreter::compute(int term, int64_t count) const {
  const auto& [opcode, type, a, b, constant] = formula_[term];
  if (opcode == Opcode::convert) return convert(term, count);
  void* out = own_row(term);
  if (formula_[term].has_term_a()) {
    HWY_DYNAMIC_DISPATCH(combine_rows)(opcode, exact_real(type), values_[a],
                                       values_[formula_[term].has_term_b() ? b : a], out, count);
    return out;
  }
  double value = constant;
  if (opcode == Opcode::uniform) load_row(inputs_[a], {b, 0, 0}, 1, &value);
  with_real(exact_real(type), [&]<class Real>(Real) {
    std::fill_n(static_cast<Real*>(out), count, static_cast<Real>(value));
  });
  return out;
}

const void* Interpreter::convert(int term, int64_t count) const {
  const PixelType type = formula_[term].type;
  const Term& source = formula_[formula_[term].a];
  const void* values = values_[formula_[term].a];
  const PixelType from = exact_real(source.type);
  const PixelType to = exact_real(type);
  void* out = own_row(term);
  if (!is_integer(type) || source.opcode >= Opcode::equal) {
    if (from == to) return values;
    convert_values(values, from, out, to, count);
  } else if (from == to) {
    HWY_DYNAMIC_DISPATCH(saturate_row)(to, values, type, out, count);
  } else {
    // Rounding to float first could turn 0.50000001 into a tie.
    void* wide = own_row(formula_.size());
    convert_values(values, from, wide, PixelType::float64, count);
    HWY_DYNAMIC_DISPATCH(saturate_row)(PixelType::float64, wide, type, wide, count);
    convert_values(wide, PixelType::float64, out, to, count);
  }
  return out;
}

}  // namespace voxlane
#endif
