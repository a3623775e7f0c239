#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "voxlane/image.hpp"

namespace voxlane {

// clang-format off
/// The order matters: terms of one term start at convert, of two at add, and comparisons at equal.
enum class Opcode : std::uint8_t {
  voxel,     // of input a
  uniform,   // value number b of input a, the same for every voxel
  constant,
  convert,   // term a to this term's type: rounded, saturated, and NaN to 0 for an integer type
  // Of terms a and b. Comparisons give 0 or 1; at_least and at_most keep a NaN in a.
  add, subtract, multiply, divide, at_least, at_most,
  equal, not_equal, less, less_equal, greater, greater_equal,
};
// clang-format on

/// One value of an expression. It is held in exact_real(type), and `type` can hold it.
struct Term {
  Opcode opcode;
  PixelType type;
  int a = 0;
  int b = 0;
  double value = 0;
};

/// A function of the voxels at one place. Building a term gives its number, for later ones to use.
class Expression {
 public:
  int voxel(const Image& image);
  int uniform(const Image& values, int index);
  int constant(double value, PixelType type);
  int convert(int term, PixelType type);

  /// Both terms must have the same type, which the result has too.
  int apply(Opcode opcode, int a, int b);

  /// The image of the last term, on the grid of the first `voxel`.
  Image image(std::string_view name) const;

 private:
  int add_term(const Term& term);
  int add_input(const Image& image);

  std::vector<Term> terms_;
  std::vector<Image> inputs_;
};

}  // namespace voxlane
