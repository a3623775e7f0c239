#pragma once

#include <cstdint>
#include <vector>

#include "voxlane/pixel_type.hpp"

namespace voxlane {

// clang-format off
/// The order matters: terms of one term start at exponential, of two at add, and comparisons at equal.
enum class Opcode : std::uint8_t {
  passing,   // the value on its way through a Hook
  voxel,     // of input a
  uniform,   // value number b of input a, the same for every voxel
  constant,
  exponential,  // e to the power of term a, which is at most 0
  logarithm, square_root, truncate,
  convert,   // term a to this term's type: rounded, saturated, and NaN to 0 for an integer type
  // Of terms a and b. Comparisons give 0 or 1; at_least and at_most keep a NaN in a; masked is a
  // where b is not 0, and otherwise 0.
  add, subtract, multiply, divide, at_least, at_most, masked,
  equal, not_equal, less, less_equal, greater, greater_equal,
};
// clang-format on

/// One value of a formula. It is held in exact_real(type), and `type` can hold it.
struct Term {
  Opcode opcode;
  PixelType type;
  int a = 0;
  int b = 0;
  double value = 0;

  bool reads_input() const { return opcode == Opcode::voxel || opcode == Opcode::uniform; }
  bool has_term_a() const { return opcode >= Opcode::exponential; }
  bool has_term_b() const { return opcode > Opcode::convert; }
};

/// What one formula may hold. A kernel's arguments have 1 KiB on some devices, and the CPU's rows
/// should stay in cache.
constexpr std::size_t max_terms = 128;
constexpr std::ptrdiff_t max_constants = 40;

/// A function of the voxels at one place. Terms use earlier ones, and the last is the result.
using Formula = std::vector<Term>;

}  // namespace voxlane
