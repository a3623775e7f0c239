#include "ops/custom/formula_writer.hpp"

#include <bit>
#include <cstdlib>
#include <optional>
#include <utility>

namespace voxlane {

FormulaWriter::FormulaWriter(const Image& image, PixelType real)
    : real_(real), first_voxel_(voxel(image)) {}

int FormulaWriter::voxel(const Image& image) {
  return last_ = last_voxel_ = expression_.convert(expression_.voxel(image), real_);
}

int FormulaWriter::number(double value) {
  const auto [entry, is_new] = numbers_.try_emplace(std::bit_cast<std::uint64_t>(value));
  if (is_new) entry->second = last_ = expression_.constant(value, real_);
  return entry->second;
}

int FormulaWriter::apply(Opcode opcode, int x) {
  return last_ = expression_.apply(opcode, x);
}

int FormulaWriter::apply(Opcode opcode, int x, int y) {
  return last_ = expression_.apply(opcode, x, y);
}

int FormulaWriter::choice(int condition, int x, int y) {
  const int of_x = apply(Opcode::masked, x, condition);
  const int fails = apply(Opcode::equal, condition, number(0));
  return apply(Opcode::add, of_x, apply(Opcode::masked, y, fails));
}

int FormulaWriter::absolute(int x) {
  const int larger = apply(Opcode::at_least, x, negative(x));
  return apply(Opcode::add, larger, number(0));  // turns -0 into 0
}

int FormulaWriter::exponential(int x) {
  // The opcode takes nothing over 0, and stops short of the type's range. Half of -|x| suits it.
  const int half = apply(Opcode::multiply, x, number(0.5));
  const int small = apply(Opcode::exponential, apply(Opcode::at_most, half, negative(half)));
  const int large = apply(Opcode::divide, number(1), small);
  const int is_large = apply(Opcode::greater, x, number(0));
  const int root = apply(Opcode::at_least, small, apply(Opcode::masked, large, is_large));
  return apply(Opcode::multiply, root, root);
}

int FormulaWriter::floor(int x) {
  const int whole = apply(Opcode::truncate, x);
  return apply(Opcode::subtract, whole, apply(Opcode::greater, whole, x));
}

int FormulaWriter::ceiling(int x) {
  const int whole = apply(Opcode::truncate, x);
  return apply(Opcode::add, whole, apply(Opcode::less, whole, x));
}

int FormulaWriter::rounded(int x) {
  const int whole = apply(Opcode::truncate, x);
  const int rest = apply(Opcode::subtract, x, whole);
  const int step = apply(Opcode::truncate, apply(Opcode::add, rest, rest));
  // The rest of infinity is NaN.
  return apply(Opcode::add, whole, apply(Opcode::masked, step, apply(Opcode::not_equal, x, whole)));
}

int FormulaWriter::power(int x, int exponent) {
  const int product = apply(Opcode::multiply, apply(Opcode::logarithm, x), exponent);
  return exponential(apply(Opcode::masked, product, exponent));  // 0^0 is 1
}

int FormulaWriter::whole_power(int x, int exponent) {
  std::optional<int> product;
  for (int bits = std::abs(exponent); bits > 0; bits /= 2) {
    if (bits % 2 == 1) product = product ? apply(Opcode::multiply, *product, x) : x;
    if (bits > 1) x = apply(Opcode::multiply, x, x);
  }
  if (!product) return number(1);
  return exponent > 0 ? *product : apply(Opcode::divide, number(1), *product);
}

bool FormulaWriter::fits() const {
  return std::cmp_less(last_ + 2, max_terms) && std::ssize(numbers_) < max_constants;
}

Image FormulaWriter::image(std::string_view name, int result) {
  // A formula gives its last term, which must be more than a voxel.
  if (result != last_ || result == last_voxel_) apply(Opcode::multiply, result, number(1));
  return expression_.image(name);
}

}  // namespace voxlane
