#pragma once

#include <map>

#include "ops/expression.hpp"

namespace voxlane {

/// The functions of a caller's formula, spelt in opcodes. Every term has one real type.
class FormulaWriter {
 public:
  FormulaWriter(const Image& image, PixelType real);

  int voxel(const Image& image);
  int first_voxel() const { return first_voxel_; }
  int number(double value);
  int apply(Opcode opcode, int x);
  int apply(Opcode opcode, int x, int y);

  /// 1 where `x` is not 0.
  int truth(int x) { return apply(Opcode::not_equal, x, number(0)); }
  int negative(int x) { return apply(Opcode::multiply, x, number(-1)); }
  int choice(int condition, int x, int y);
  int absolute(int x);
  int exponential(int x);
  int floor(int x);
  int ceiling(int x);
  int rounded(int x);
  int power(int x, int exponent);
  int whole_power(int x, int exponent);

  /// Whether one kernel has room for the terms so far, and for what `image` adds.
  bool fits() const;

  Image image(std::string_view name, int result);

 private:
  Expression expression_;
  PixelType real_;
  std::map<std::uint64_t, int> numbers_;
  int last_ = 0;
  int last_voxel_ = 0;
  int first_voxel_;
};

}  // namespace voxlane
