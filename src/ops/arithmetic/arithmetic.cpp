#include <cmath>

#include "core/types.hpp"
#include "ops/expression.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

Image combine(std::string_view name, Opcode opcode, const Operand& a, const Operand& b) {
  if (!a.image() && !b.image()) fail("{}: one of the two must be an image", name);
  const bool compares = opcode >= Opcode::equal;
  PixelType real = PixelType::float32;
  bool all_integers = true;
  for (const auto& image : {a.image(), b.image()}) {
    if (!image) continue;
    real = std::max(real, exact_real(image->type()));
    all_integers = all_integers && is_integer(image->type());
  }

  Expression expression;
  const auto term = [&](const Operand& operand) {
    if (const auto& image = operand.image()) {
      return expression.convert(expression.voxel(*image), real);
    }
    double value = operand.value();
    // Rounded to float, 100.000001 would equal the integer 100. The half above it cannot.
    if (compares && all_integers && value != std::floor(value)) value = std::floor(value) + 0.5;
    return expression.constant(value, real);
  };
  const int left = term(a);
  const int result = expression.apply(opcode, left, term(b));
  if (compares) expression.convert(result, PixelType::uint8);
  return expression.image(name);
}

struct SecondOperand {
  std::optional<double> value;
  ImageSource with;
};

/// The step `name value=N` or `name with=FILE`.
TableEntry entry(const TableEntry::About& about,
                 Image (*function)(const Operand&, const Operand&)) {
  const auto step = [name = about.name, function](const Image& image, const SecondOperand& second) {
    if (second.value && !second.with) return function(image, *second.value);
    if (second.with && !second.value) return function(image, second.with());
    fail("{}: give either value= or with=", name);
  };
  return {about,
          TableEntry::Function<SecondOperand>(step),
          {{"value", &SecondOperand::value, "", "a number"},
           {"with", &SecondOperand::with, "", "or an image on the same grid"}}};
}

struct SquareRootStep {};

const TableEntry square_root_entry{
    {"square_root", "The square root of each value",
     "A negative value gives NaN. NaN and infinities follow IEEE 754."},
    +[](const Image& image, const SquareRootStep& /*step*/) { return square_root(image); },
    {}};

const std::array entries{
    entry({"add", "Add a number or an image", "NaN and infinities follow IEEE 754."}, add),
    entry({"subtract", "Subtract a number or an image", "NaN and infinities follow IEEE 754."},
          subtract),
    entry({"multiply", "Multiply by a number or an image", "NaN and infinities follow IEEE 754."},
          multiply),
    entry({"divide", "Divide by a number or an image",
           "Dividing by zero gives infinity or NaN. NaN and infinities follow IEEE 754."},
          divide),
    entry({"equal", "A mask of the voxels equal to a number or an image",
           "Infinities compare as numbers, and NaN gives 0."},
          equal),
    entry({"not_equal", "A mask of the voxels that differ from a number or an image",
           "Infinities compare as numbers, and NaN gives 1."},
          not_equal),
    entry({"less", "A mask of the voxels below a number or an image",
           "Infinities compare as numbers, and NaN gives 0."},
          less),
    entry({"less_equal", "A mask of the voxels at or below a number or an image",
           "Infinities compare as numbers, and NaN gives 0."},
          less_equal),
    entry({"greater", "A mask of the voxels above a number or an image",
           "Infinities compare as numbers, and NaN gives 0."},
          greater),
    entry({"greater_equal", "A mask of the voxels at or above a number or an image",
           "Infinities compare as numbers, and NaN gives 0."},
          greater_equal),
};

}  // namespace

Image add(const Operand& a, const Operand& b) {
  return combine("add", Opcode::add, a, b);
}

Image subtract(const Operand& a, const Operand& b) {
  return combine("subtract", Opcode::subtract, a, b);
}

Image multiply(const Operand& a, const Operand& b) {
  return combine("multiply", Opcode::multiply, a, b);
}

Image divide(const Operand& a, const Operand& b) {
  return combine("divide", Opcode::divide, a, b);
}

Image square_root(const Image& image) {
  Expression e;
  e.apply(Opcode::square_root, e.convert(e.voxel(image), exact_real(image.type())));
  return e.image("square_root");
}

Image equal(const Operand& a, const Operand& b) {
  return combine("equal", Opcode::equal, a, b);
}

Image not_equal(const Operand& a, const Operand& b) {
  return combine("not_equal", Opcode::not_equal, a, b);
}

Image less(const Operand& a, const Operand& b) {
  return combine("less", Opcode::less, a, b);
}

Image less_equal(const Operand& a, const Operand& b) {
  return combine("less_equal", Opcode::less_equal, a, b);
}

Image greater(const Operand& a, const Operand& b) {
  return combine("greater", Opcode::greater, a, b);
}

Image greater_equal(const Operand& a, const Operand& b) {
  return combine("greater_equal", Opcode::greater_equal, a, b);
}

}  // namespace voxlane
