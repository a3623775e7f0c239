#include <bit>
#include <map>

#include "core/types.hpp"
#include "device/hook.hpp"
#include "device/kernel.hpp"

namespace voxlane {
namespace {

/// Writes a hook's formula as the body of a function of `value`, x, y, z and `component`.
class BodyWriter {
 public:
  BodyWriter(const Tile& tile, HookCode& code)
      : tile_(tile), formula_(tile.hook->formula), code_(code) {}

  std::string body(bool stores) {
    std::string text;
    for (std::size_t i = 0; i < formula_.size(); ++i) {
      if (stores && i + 1 == formula_.size() && formula_[i].opcode == Opcode::convert) {
        return text + fmt::format("  return {};\n", conversion(formula_[i], true));
      }
      text += fmt::format("  const {0} t{1} = ({0})({2});\n",
                          kernel_type(exact_real(formula_[i].type)), i, code_of(formula_[i]));
    }
    return text + fmt::format("  return t{};\n", formula_.size() - 1);
  }

 private:
  std::string constant(double value, PixelType real) {
    const bool wide = real == PixelType::float64;
    code_.constants.push_back(wide ? std::bit_cast<std::uint64_t>(value)
                                   : std::bit_cast<std::uint32_t>(static_cast<float>(value)));
    return fmt::format("{}_from_bits(constants.bits[{}])", kernel_type(real),
                       code_.constants.size() - 1);
  }

  std::string input(const Term& term) {
    const Tile& source = tile_.hook->inputs[term.a];
    // A kernel that writes every component at once adds the one that it is at.
    const bool by_component = source.components > 1 && tile_.components > 1;
    const auto [known, is_new] = numbers_.try_emplace(term.a, code_.tiles.size());
    if (is_new) code_.tiles.push_back(by_component ? source : source.plane(tile_.component));
    if (term.opcode == Opcode::uniform) {
      return fmt::format("side{0}[side{0}_at.first + {1}]", known->second, term.b);
    }
    return fmt::format("side{0}[offset_of(side{0}_at, x, y, z) + {1} * (Offset)side{0}_at.plane]",
                       known->second, by_component ? "component" : "0");
  }

  std::string conversion(const Term& term, bool is_stored = false) const {
    const Term& from = formula_[term.a];
    if (!is_integer(term.type) || from.opcode >= Opcode::equal) return fmt::format("t{}", term.a);
    const auto [lowest, highest] = limits_of(term.type);
    const PixelType real = std::max(exact_real(from.type), exact_real(term.type));
    return fmt::format("{4}(({0})t{1}, ({0}){2}, ({0}){3})", kernel_type(real), term.a,
                       static_cast<int64_t>(lowest), static_cast<int64_t>(highest),
                       is_stored && real == PixelType::float32 ? "saturate_to_store" : "saturate");
  }

  std::string code_of(const Term& term) {
    const auto infix = [&](const char* sign) {
      return fmt::format("t{} {} t{}", term.a, sign, term.b);
    };
    // clang-format off
    switch (term.opcode) {
      case Opcode::passing: return "value";
      case Opcode::voxel:
      case Opcode::uniform: return input(term);
      case Opcode::constant: return constant(term.value, exact_real(term.type));
      case Opcode::exponential: return fmt::format("exp(t{})", term.a);
      case Opcode::logarithm: return fmt::format("log(t{})", term.a);
      case Opcode::square_root: return fmt::format("sqrt(t{})", term.a);
      case Opcode::truncate: return fmt::format("trunc(t{})", term.a);
      case Opcode::convert: return conversion(term);
      case Opcode::add: return infix("+");
      case Opcode::subtract: return infix("-");
      case Opcode::multiply: return infix("*");
      case Opcode::divide: return infix("/");
      case Opcode::at_least: return fmt::format("at_least(t{}, t{})", term.a, term.b);
      case Opcode::at_most: return fmt::format("at_most(t{}, t{})", term.a, term.b);
      case Opcode::masked: return fmt::format("t{} != 0 ? t{} : 0", term.b, term.a);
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

  const Tile& tile_;
  const Formula& formula_;
  HookCode& code_;
  /// Each input's place among the code's tiles.
  std::map<int, std::size_t> numbers_;
};

}  // namespace

HookCode::HookCode(const Tile& input, const Tile& output) {
  const std::string load = input.hook ? BodyWriter(input, *this).body(false) : "";
  const std::string store = output.hook ? BodyWriter(output, *this).body(true) : "";

  std::string parameters;
  std::string arguments;
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    // As INPUT without __restrict__, which Oclgrind cannot run in a function that was inlined.
    parameters += fmt::format(", GLOBAL const {0}* side{1}, const Layout side{1}_at",
                              kernel_type(tiles[i].type), i);
    arguments += fmt::format(", side{0}, side{0}_at", i);
  }
  if (!constants.empty()) {
    text = fmt::format("typedef struct {{ u64 bits[{}]; }} Constants;\n", constants.size());
    parameters += ", const Constants constants";
    arguments += ", constants";
  }
  text +=
      fmt::format("#define HOOK_PARAMETERS {}\n#define HOOK_ARGUMENTS {}\n", parameters, arguments);
  if (input.hook) {
    text += fmt::format(
        "FUNCTION {} load_hook(In value HOOK_PARAMETERS) {{\n{}}}\n"
        "#define on_load(value) load_hook(value HOOK_ARGUMENTS)\n",
        kernel_type(exact_real(input.type)), load);
  } else {
    text += "#define on_load(value) (value)\n";
  }
  if (output.hook) {
    text += fmt::format(
        "FUNCTION Out store_hook({} value, int x, int y, int z, int component HOOK_PARAMETERS) "
        "{{\n{}}}\n"
        "#define on_store(value, x, y, z, c) store_hook(value, x, y, z, c HOOK_ARGUMENTS)\n",
        kernel_type(output.type), store);
  } else {
    text += "#define on_store(value, x, y, z, c) ((Out)(value))\n";
  }
}

}  // namespace voxlane
