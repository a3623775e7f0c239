#pragma once

#include <vector>

#include "device/cpu/rows.hpp"
#include "device/hook.hpp"

namespace voxlane {

/// Runs a hook's formula on the CPU. Each term has a row of its own, short enough for all to stay
/// in cache.
class Interpreter {
 public:
  explicit Interpreter(const Hook& hook);

  /// This thread's, for a tile with a hook.
  static Interpreter& of(const Tile& tile);

  /// Takes `count` values through the formula. They stand for the voxels from `first` on, along x,
  /// of plane `component`.
  void run(const void* source, PixelType from, void* destination, PixelType to, Index first,
           int component, int64_t count);

 private:
  static constexpr int64_t row_length = 512;

  void* own_row(std::size_t term) const { return rows_.data() + term * row_length; }

  /// These give where a term's values are: in its own row, unless they already stand elsewhere.
  const void* read(int term, const void* source, PixelType type, int64_t count) const;
  const void* compute(int term, int64_t count) const;
  const void* convert(int term, int64_t count) const;

  const Formula& formula_;
  std::span<const Tile> inputs_;
  /// The terms that are not the same for every voxel.
  std::vector<int> varying_;
  std::vector<const void*> values_ = std::vector<const void*>(formula_.size());
  Scratch<double> rows_{(std::ssize(formula_) + 1) * row_length};
};

}  // namespace voxlane
