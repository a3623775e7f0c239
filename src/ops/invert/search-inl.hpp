// The search of unwarp.hpp, with a target in each lane. unwarp.cl is its twin.

#if defined(VOXLANE_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef VOXLANE_SEARCH_INL
#undef VOXLANE_SEARCH_INL
#else
#define VOXLANE_SEARCH_INL
#endif

#include <hwy/highway.h>

#include <limits>

#include "ops/invert/unwarp.hpp"

HWY_BEFORE_NAMESPACE();
namespace voxlane::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A position is a whole number plus a part, which keeps its precision on a large grid.
template <int Taps, class Tag, class Stored>
class WarpSearcher {
 public:
  using Real = hn::TFromD<Tag>;
  using Vector = hn::Vec<Tag>;
  using Mask = hn::Mask<Tag>;
  using Triple = std::array<Vector, 3>;

  struct Reading {
    Triple value;
    /// Row c has the slopes of component c.
    std::array<Triple, 3> gradients;
  };

  struct Solution {
    Triple move;
    /// NaN where nothing maps to the target.
    Vector miss;
    Mask is_found;
  };

  /// `strides` are those of x, y and z, and then of the components.
  WarpSearcher(const WarpSearch<Real>& search, const Stored* voxels, const Index& size,
               int components, const std::array<int64_t, 4>& strides)
      : search_(search), voxels_(voxels), components_(components), strides_(strides) {
    int64_t reach = 0;
    for (int i = 0; i < 3; ++i) {
      if (size[i] == 1) strides_[i] = 0;
      reach += (size[i] - 1) * strides_[i];
    }
    offsets_fit_ = std::in_range<std::int32_t>(reach);
  }

  /// Splits a position along one axis.
  std::pair<Real, Real> split(double position, int axis) const {
    const double inside = position > 0 ? std::min<double>(position, search_.last[axis]) : 0;
    const auto whole = static_cast<std::int32_t>(inside);
    return {static_cast<Real>(whole), static_cast<Real>(position - whole)};
  }

  /// Only the lanes that are `wanted` are right.
  HWY_INLINE Reading read(const Triple& whole, const Triple& part, Mask wanted) const {
    Triple cells;
    Weights weights;
    std::array<Mask, 3> varies;
    for (int i = 0; i < 3; ++i) {
      const Vector first = set(search_.first[i]) - whole[i];
      const Vector inside = hn::IfThenElse(
          hn::Ge(part[i], first), hn::Min(part[i], set(search_.last[i]) - whole[i]), first);
      const Vector cell = hn::Min(hn::Floor(inside), set(search_.last_cell[i]) - whole[i]);
      varies[i] = hn::Eq(inside, part[i]);
      weights[i] = weights_at(inside - cell);
      cells[i] = cell - first;
    }
    Reading reading = sums_in(cells, weights, wanted);
    for (int i = 0; i < 9; ++i) {
      Vector& slope = reading.gradients[i / 3][i % 3];
      slope = strides_[i % 3] > 0 ? hn::IfThenElseZero(varies[i % 3], slope) : set(0);
    }
    return reading;
  }

  Solution solve(const Triple& whole, const Triple& part) const {
    const Mask all = hn::Eq(set(0), set(0));
    Solution solution = search_from(whole, part, {set(0), set(0), set(0)}, all);
    Mask is_inside = ends_inside(whole, part, solution);
    if (const Mask is_lost = hn::Not(is_inside); !hn::AllFalse(tag, is_lost)) {
      const Solution second = search_from(whole, part, from_middle(whole, part, is_lost), is_lost);
      const Mask is_better = hn::And(is_lost, ends_inside(whole, part, second));
      for (int i = 0; i < 3; ++i)
        solution.move[i] = hn::IfThenElse(is_better, second.move[i], solution.move[i]);
      solution.miss = hn::IfThenElse(is_better, second.miss, solution.miss);
      is_inside = hn::Or(is_inside, is_better);
    }
    return judged(whole, part, solution, is_inside);
  }

 private:
  struct AxisWeights {
    std::array<Vector, Taps> value, slope;
  };
  using Weights = std::array<AxisWeights, 3>;

  static constexpr Tag tag{};

  static HWY_INLINE Vector set(double value) { return hn::Set(tag, static_cast<Real>(value)); }

  static HWY_INLINE Vector dot(const Triple& a, const Triple& b) {
    return hn::MulAdd(a[2], b[2], hn::MulAdd(a[1], b[1], a[0] * b[0]));
  }

  static HWY_INLINE Triple cross(const Triple& a, const Triple& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  }

  static HWY_INLINE AxisWeights weights_at(Vector t) {
    const Vector rest = set(1) - t;
    if constexpr (Taps == 2) {
      return {{rest, t}, {set(-1), set(1)}};
    } else {
      const Vector half = set(0.5);
      return {{rest * rest * rest * set(1.0 / 6),
               hn::MulAdd(hn::MulSub(half, t, set(1)), t * t, set(2.0 / 3)),
               hn::MulAdd(hn::MulSub(half, rest, set(1)), rest * rest, set(2.0 / 3)),
               t * t * t * set(1.0 / 6)},
              {set(-0.5) * rest * rest, hn::MulSub(set(1.5), t, set(2)) * t,
               hn::NegMulAdd(set(1.5), rest, set(2)) * rest, half * t * t}};
    }
  }

  /// One component's slopes along x, y and z, and its value. `tap` reads it from an address.
  template <class Tap>
  HWY_INLINE std::array<Vector, 4> sums_of(const Stored* corner, const Weights& weights,
                                           const Tap& tap) const {
    const auto& [x, y, z] = weights;
    std::array<Vector, 4> sums{set(0), set(0), set(0), set(0)};
    for (int k = 0; k < Taps; ++k) {
      Triple slice{set(0), set(0), set(0)};
      HWY_UNROLL(4)
      for (int j = 0; j < Taps; ++j) {
        const Stored* row = corner + j * strides_[1] + k * strides_[2];
        Vector line = set(0);
        Vector slope = set(0);
        HWY_UNROLL(4)
        for (int i = 0; i < Taps; ++i) {
          const Vector value = tap(row + i * strides_[0]);
          line = hn::MulAdd(x.value[i], value, line);
          slope = hn::MulAdd(x.slope[i], value, slope);
        }
        slice = {hn::MulAdd(y.value[j], slope, slice[0]), hn::MulAdd(y.slope[j], line, slice[1]),
                 hn::MulAdd(y.value[j], line, slice[2])};
      }
      sums = {hn::MulAdd(z.value[k], slice[0], sums[0]), hn::MulAdd(z.value[k], slice[1], sums[1]),
              hn::MulAdd(z.slope[k], slice[2], sums[2]), hn::MulAdd(z.value[k], slice[2], sums[3])};
    }
    return sums;
  }

  template <class Tap>
  HWY_INLINE void read_lanes(const Stored* corner, const Weights& weights, const Tap& tap,
                             Mask lanes, Reading& reading) const {
    for (int c = 0; c < components_; ++c) {
      const std::array sums = sums_of(corner + c * strides_[3], weights, tap);
      reading.value[c] = hn::IfThenElse(lanes, sums[3], reading.value[c]);
      for (int i = 0; i < 3; ++i)
        reading.gradients[c][i] = hn::IfThenElse(lanes, sums[i], reading.gradients[c][i]);
    }
  }

  HWY_INLINE Reading sums_in(const Triple& cells, const Weights& weights, Mask wanted) const {
    const Triple zeros{set(0), set(0), set(0)};
    Reading reading{zeros, {zeros, zeros, zeros}};
    if constexpr (Taps == 2 && std::is_same_v<Real, float>) {
      if (offsets_fit_) {
        const hn::RebindToSigned<Tag> integers;
        auto offsets = hn::Zero(integers);
        for (int i = 0; i < 3; ++i) {
          const auto stride = hn::Set(integers, static_cast<std::int32_t>(strides_[i]));
          offsets = hn::Add(offsets, hn::Mul(hn::ConvertTo(integers, cells[i]), stride));
        }
        const auto gather = [&](const float* at)
                                HWY_ATTR { return hn::GatherIndex(tag, at, offsets); };
        read_lanes(voxels_, weights, gather, wanted, reading);
        return reading;
      }
    }
    // Neighbouring targets lie in one or two of a B-spline's cells, so its taps need no gathers.
    alignas(64) std::array<std::array<Real, hn::MaxLanes(tag)>, 3> of_lanes;
    for (int i = 0; i < 3; ++i) hn::Store(cells[i], tag, of_lanes[i].data());
    const auto spread = [](const Stored* at)
                            HWY_ATTR { return hn::Set(tag, static_cast<Real>(*at)); };
    while (!hn::AllFalse(tag, wanted)) {
      const auto lane = hn::FindFirstTrue(tag, wanted);
      Mask alike = wanted;
      const Stored* corner = voxels_;
      for (int i = 0; i < 3; ++i) {
        alike = hn::And(alike, hn::Eq(cells[i], hn::Set(tag, of_lanes[i][lane])));
        corner += static_cast<int64_t>(of_lanes[i][lane]) * strides_[i];
      }
      read_lanes(corner, weights, spread, alike, reading);
      wanted = hn::AndNot(alike, wanted);
    }
    return reading;
  }

  HWY_INLINE Vector to_index(int row, int column) const {
    return hn::Set(tag, search_.to_index[3 * row + column]);
  }

  HWY_INLINE Triple moved(Triple part, const Triple& move) const {
    for (int i = 0; i < 3; ++i)
      part[i] = part[i] + dot({to_index(i, 0), to_index(i, 1), to_index(i, 2)}, move);
    return part;
  }

  HWY_INLINE Triple step_for(const std::array<Triple, 3>& gradients, const Triple& miss) const {
    std::array<Triple, 3> columns;
    for (int i = 0; i < 3; ++i) {
      for (int c = 0; c < 3; ++c)
        columns[i][c] = dot(gradients[c], {to_index(0, i), to_index(1, i), to_index(2, i)});
      columns[i][i] = columns[i][i] + set(1);
    }
    const Triple across = cross(columns[1], columns[2]);
    const Vector determinant = dot(columns[0], across);
    Triple step{dot(across, miss), dot(cross(columns[2], columns[0]), miss),
                dot(cross(columns[0], columns[1]), miss)};
    const Vector factor =
        set(-1) / hn::Max(determinant,
                          hn::Sqrt(dot(step, step) / dot(miss, miss)) * set(1.0 / max_step_factor));
    // Within a fold, going against the miss leads out of it.
    for (int i = 0; i < 3; ++i)
      step[i] = hn::IfThenElse(hn::Gt(determinant, set(0)), step[i] * factor, hn::Neg(miss[i]));
    return step;
  }

  /// Only the lanes that are open are right.
  Solution search_from(const Triple& whole, const Triple& part, Triple move, Mask is_open) const {
    const Vector endless = set(std::numeric_limits<Real>::infinity());
    Triple step{set(0), set(0), set(0)};
    Vector share = set(1);
    Vector least = endless;
    for (int round = 0; round < max_search_rounds; ++round) {
      Triple trial;
      for (int i = 0; i < 3; ++i) trial[i] = hn::MulAdd(share, step[i], move[i]);
      const Reading reading = read(whole, moved(part, trial), is_open);
      Triple miss;
      for (int i = 0; i < 3; ++i) miss[i] = reading.value[i] + trial[i];
      const Vector length = hn::Sqrt(dot(miss, miss));
      const Mask is_short =
          hn::And(hn::Le(share, set(1.0 / least_step_divisor)), hn::Lt(length, endless));
      const Mask helps = hn::Lt(length, least * hn::MulAdd(set(-0.01), share, set(1)));
      const Mask is_taken = hn::And(is_open, hn::Or(helps, is_short));
      for (int i = 0; i < 3; ++i) move[i] = hn::IfThenElse(is_taken, trial[i], move[i]);
      least = hn::IfThenElse(is_taken, length, least);
      const Vector enough =
          hn::MulAdd(set(search_.precision), hn::Sqrt(dot(move, move)), set(search_.tolerance));
      is_open = hn::AndNot(hn::Le(least, enough), is_open);
      if (hn::AllFalse(tag, is_open)) break;
      const Triple next = step_for(reading.gradients, miss);
      for (int i = 0; i < 3; ++i) step[i] = hn::IfThenElse(is_taken, next[i], step[i]);
      share = hn::IfThenElse(is_taken, hn::Min(set(4) * share, set(1)), set(0.5) * share);
    }
    return {move, hn::Min(least, set(1e30)), hn::Not(is_open)};
  }

  /// The move that Newton's steps find from the middle of the field, without leaving it.
  Triple from_middle(const Triple& whole, const Triple& part, Mask wanted) const {
    Triple place;
    Triple move;
    for (int i = 0; i < 3; ++i) place[i] = set((search_.first[i] + search_.last[i]) / 2) - whole[i];
    for (int round = 0;; ++round) {
      const Triple way{place[0] - part[0], place[1] - part[1], place[2] - part[2]};
      for (int i = 0; i < 3; ++i) {
        const Real* row = &search_.to_move[3 * i];
        move[i] = dot({set(row[0]), set(row[1]), set(row[2])}, way);
      }
      if (round == steps_from_middle) return move;
      Reading reading = read(whole, place, wanted);
      for (int i = 0; i < 3; ++i) reading.value[i] = reading.value[i] + move[i];
      const Triple next = moved(place, step_for(reading.gradients, reading.value));
      for (int i = 0; i < 3; ++i) {
        const Vector within =
            hn::Clamp(next[i], set(search_.first[i]) - whole[i], set(search_.last[i]) - whole[i]);
        place[i] = hn::IfThenElse(hn::Eq(next[i], next[i]), within, place[i]);
      }
    }
  }

  HWY_INLINE Mask ends_inside(const Triple& whole, const Triple& part,
                              const Solution& solution) const {
    const Triple place = moved(part, solution.move);
    Mask is_inside = solution.is_found;
    for (int i = 0; i < 3; ++i) {
      const Vector lowest = set(search_.lowest[i]) - whole[i] - set(search_.slack[i]);
      const Vector beyond = set(search_.beyond[i]) - whole[i] + set(search_.slack[i]);
      is_inside = hn::And(is_inside, hn::And(hn::Ge(place[i], lowest), hn::Le(place[i], beyond)));
    }
    return is_inside;
  }

  /// A solution beyond the domain is none. A target that lies there too is its own.
  HWY_INLINE Solution judged(const Triple& whole, const Triple& part, Solution solution,
                             Mask is_inside) const {
    Mask starts_outside = hn::FirstN(tag, 0);
    for (int i = 0; i < 3; ++i) {
      starts_outside =
          hn::Or(starts_outside, hn::Or(hn::Lt(part[i], set(search_.lowest[i]) - whole[i]),
                                        hn::Gt(part[i], set(search_.beyond[i]) - whole[i])));
    }
    const Mask stays = hn::AndNot(is_inside, starts_outside);
    const Mask is_in_gap = hn::AndNot(is_inside, solution.is_found);
    for (Vector& move : solution.move) move = hn::IfThenZeroElse(stays, move);
    solution.miss = hn::IfThenZeroElse(
        stays,
        hn::IfThenElse(is_in_gap, set(std::numeric_limits<double>::quiet_NaN()), solution.miss));
    solution.is_found = hn::Or(is_inside, stays);
    return solution;
  }

  WarpSearch<Real> search_;
  const Stored* voxels_;
  int components_;
  std::array<int64_t, 4> strides_;
  bool offsets_fit_;
};

}  // namespace voxlane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
