#include <fmt/ranges.h>

#include <bit>

#include "core/types.hpp"
#include "ops/pointwise/pointwise.hpp"

namespace voxlane {
namespace {

/// Writes terms as kernel code. Constants are passed at the launch, so that a new value needs no
/// new kernel.
class CodeWriter {
 public:
  explicit CodeWriter(const std::vector<Term>& terms) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      code += fmt::format("const {0} t{1} = ({0})({2}); ", kernel_type(exact_real(terms[i].type)),
                          i, code_of(terms[i], terms));
    }
    code += fmt::format("result = (Out)t{};", terms.size() - 1);
  }

  std::string code;
  /// C has no empty array.
  std::vector<std::uint64_t> constants{0};

 private:
  std::string constant(double value, PixelType real) {
    const bool wide = real == PixelType::float64;
    constants.push_back(wide ? std::bit_cast<std::uint64_t>(value)
                             : std::bit_cast<std::uint32_t>(static_cast<float>(value)));
    return fmt::format("{}_from_bits(constants.bits[{}])", kernel_type(real), constants.size() - 1);
  }

  std::string conversion(const Term& term, PixelType from) {
    if (!is_integer(term.type)) return fmt::format("t{}", term.a);
    const PixelType real = std::max(exact_real(from), exact_real(term.type));
    const auto [lowest, highest] = limits_of(term.type);
    const std::string low = constant(lowest, real);
    return fmt::format("saturate(({})t{}, {}, {})", kernel_type(real), term.a, low,
                       constant(highest, real));
  }

  std::string code_of(const Term& term, const std::vector<Term>& terms) {
    const auto infix = [&](const char* sign) {
      return fmt::format("t{} {} t{}", term.a, sign, term.b);
    };
    // clang-format off
    switch (term.opcode) {
      case Opcode::voxel: return fmt::format("in{0}[offset_of(in{0}_at, x, y, z)]", term.a);
      case Opcode::uniform: return fmt::format("in{0}[in{0}_at.first + {1}]", term.a, term.b);
      case Opcode::constant: return constant(term.value, exact_real(term.type));
      case Opcode::convert: return conversion(term, terms[term.a].type);
      case Opcode::add: return infix("+");
      case Opcode::subtract: return infix("-");
      case Opcode::multiply: return infix("*");
      case Opcode::divide: return infix("/");
      case Opcode::at_least: return fmt::format("at_least(t{}, t{})", term.a, term.b);
      case Opcode::at_most: return fmt::format("at_most(t{}, t{})", term.a, term.b);
      case Opcode::equal: return infix("==");
      case Opcode::not_equal: return infix("!=");
      case Opcode::less: return infix("<");
      case Opcode::less_equal: return infix("<=");
      case Opcode::greater: return infix(">");
      case Opcode::greater_equal: return infix(">=");
    }
    // clang-format on
    throw InternalError("an opcode has no kernel code");
  }
};

}  // namespace

void Pointwise::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  constexpr int64_t tile_x = 64;
  constexpr int64_t rows = 8;
  const CodeWriter writer(terms_);
  std::vector<std::string> parameters;
  for (const Tile& input : inputs) {
    parameters.push_back(
        fmt::format("INPUT({}, in{})", kernel_type(input.type), parameters.size()));
  }
  gpu.launch(Kernel("ops/pointwise/pointwise.cl", "pointwise")
                 .define("Out", output.type)
                 .define("INPUTS", fmt::format("{}", fmt::join(parameters, ", ")))
                 .define("CONSTANTS", std::ssize(writer.constants))
                 .define("TERMS", writer.code)
                 .define("TILE_X", tile_x)
                 .define("ROWS", rows),
             {output.box.block_counts({tile_x, group_size / tile_x * rows, 1})}, inputs, output,
             writer.constants);
}

}  // namespace voxlane
