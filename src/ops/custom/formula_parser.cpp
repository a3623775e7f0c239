// `expression`: the caller's text into opcodes, by recursive descent. None of it reaches a kernel.

#include <cctype>
#include <charconv>
#include <cmath>

#include "ops/arguments.hpp"
#include "ops/custom/formula_writer.hpp"
#include "ops/custom/real_type.hpp"
#include "ops/text/table.hpp"
#include "voxlane/custom.hpp"

namespace voxlane {
namespace {

struct FormulaFunction {
  using Terms = std::span<const int>;

  std::string_view name;
  std::size_t arguments;
  int (*write)(FormulaWriter&, Terms);
};

// clang-format off
constexpr std::array<FormulaFunction, 10> formula_functions{{
    {"abs", 1, [](FormulaWriter& w, auto x) { return w.absolute(x[0]); }},
    {"ceil", 1, [](FormulaWriter& w, auto x) { return w.ceiling(x[0]); }},
    {"exp", 1, [](FormulaWriter& w, auto x) { return w.exponential(x[0]); }},
    {"floor", 1, [](FormulaWriter& w, auto x) { return w.floor(x[0]); }},
    {"if", 3, [](FormulaWriter& w, auto x) { return w.choice(x[0], x[1], x[2]); }},
    {"log", 1, [](FormulaWriter& w, auto x) { return w.apply(Opcode::logarithm, x[0]); }},
    {"max", 2, [](FormulaWriter& w, auto x) { return w.apply(Opcode::at_least, x[0], x[1]); }},
    {"min", 2, [](FormulaWriter& w, auto x) { return w.apply(Opcode::at_most, x[0], x[1]); }},
    {"round", 1, [](FormulaWriter& w, auto x) { return w.rounded(x[0]); }},
    {"sqrt", 1, [](FormulaWriter& w, auto x) { return w.apply(Opcode::square_root, x[0]); }},
}};
// clang-format on

class FormulaParser {
 public:
  FormulaParser(const Image& image, const ExpressionOptions& options)
      : text_(options.formula),
        with_(options.with),
        real_(real_type_of(image, options.with)),
        writer_(image, real_) {}

  Image image() {
    const int result = term(disjunction());
    if (!at_end()) refuse_next("an operator");
    check_length();
    if (with_ && !b_) fail("expression: `with` is given, but the formula has no b");
    return writer_.image("expression", result);
  }

 private:
  static constexpr int max_depth = 64;

  /// A number stays one until it is used, so that an exponent can be seen to be whole.
  struct Part {
    int term = 0;
    std::optional<double> number{};
  };

  struct Sign {
    std::string_view text;
    Opcode opcode;
  };

  [[noreturn]] static void refuse(std::size_t at, const std::string& what) {
    fail("expression: at character {}: {}", at + 1, what);
  }

  [[noreturn]] void refuse_next(std::string_view expected) {
    if (at_end()) fail("expression: the formula ends where {} belongs", expected);
    const auto next = static_cast<unsigned char>(text_[at_]);
    if (next < ' ' || next > '~') refuse(at_, "a formula has only plain ASCII characters");
    const std::string_view hint = next == '='   ? "; compare with =="
                                  : next == ',' ? "; write decimals with a point"
                                                : "";
    refuse(at_, fmt::format("'{}' stands where {} belongs{}", text_[at_], expected, hint));
  }

  void check_length() const {
    if (!writer_.fits()) refuse(at_ - 1, "the formula is too long; split it into several steps");
  }

  bool at_end() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ == text_.size();
  }

  bool take(std::string_view sign) {
    if (at_end() || !text_.substr(at_).starts_with(sign)) return false;
    at_ += sign.size();
    return true;
  }

  std::optional<Opcode> take_one_of(std::initializer_list<Sign> signs) {
    for (const Sign& sign : signs) {
      if (take(sign.text)) return sign.opcode;
    }
    return {};
  }

  int term(const Part& part) { return part.number ? writer_.number(*part.number) : part.term; }

  Part combined(Opcode opcode, const Part& left, const Part& right) {
    const int first = term(left);
    return {writer_.apply(opcode, first, term(right))};
  }

  Part truth(const Part& part) { return {writer_.truth(term(part))}; }

  Part disjunction() {
    Part left = conjunction();
    while (take("||")) {
      left = truth(left);
      left = combined(Opcode::at_least, left, truth(conjunction()));
    }
    return left;
  }

  Part conjunction() {
    Part left = comparison();
    while (take("&&")) {
      left = truth(left);
      left = combined(Opcode::masked, left, comparison());
    }
    return left;
  }

  std::optional<Opcode> take_comparison() {
    return take_one_of({{"==", Opcode::equal},
                        {"!=", Opcode::not_equal},
                        {"<=", Opcode::less_equal},
                        {">=", Opcode::greater_equal},
                        {"<", Opcode::less},
                        {">", Opcode::greater}});
  }

  Part comparison() {
    const Part left = sum();
    const auto opcode = take_comparison();
    if (!opcode) return left;
    const Part result = combined(*opcode, left, sum());
    // As C reads 0 < a < 5, it is always true.
    const std::size_t next = at_;
    if (take_comparison()) refuse(next, "join two comparisons with &&");
    return result;
  }

  Part sum() {
    Part left = product();
    while (const auto opcode = take_one_of({{"+", Opcode::add}, {"-", Opcode::subtract}})) {
      left = combined(*opcode, left, product());
    }
    return left;
  }

  Part product() {
    Part left = factor();
    while (const auto opcode = take_one_of({{"*", Opcode::multiply}, {"/", Opcode::divide}})) {
      left = combined(*opcode, left, factor());
    }
    return left;
  }

  /// Every loop and every recursion passes through here, so this is where both are bounded.
  Part factor() {
    if (++depth_ > max_depth) refuse(at_, fmt::format("it nests over {} deep", max_depth));
    const Part part = signed_power();
    check_length();
    --depth_;
    return part;
  }

  Part signed_power() {
    if (take("+")) return factor();
    if (take("!")) return combined(Opcode::equal, factor(), {.number = 0});
    if (take("-")) {
      const Part part = factor();
      return part.number ? Part{.number = -*part.number} : Part{writer_.negative(part.term)};
    }
    const Part base = atom();
    if (!take("^")) return base;
    const int x = term(base);
    const Part exponent = factor();
    const double number = exponent.number.value_or(0.5);
    if (number == std::trunc(number) && std::abs(number) <= 1024) {
      return {writer_.whole_power(x, static_cast<int>(number))};
    }
    return {writer_.power(x, term(exponent))};
  }

  Part atom() {
    if (take("(")) {
      const Part inner = disjunction();
      if (!take(")")) refuse_next("')'");
      return inner;
    }
    const int next = at_end() ? 0 : static_cast<unsigned char>(text_[at_]);
    if (std::isdigit(next) != 0 || next == '.') return number();
    if (is_letter(next)) return named();
    refuse_next("a value");
  }

  static bool is_letter(int c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

  Part number() {
    const std::string_view rest = text_.substr(at_);
    double value = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (error == std::errc::invalid_argument) refuse_next("a value");
    if (error != std::errc{} || value > limits_of(real_).second) {
      refuse(at_, fmt::format("the number is beyond {}", name_of(real_)));
    }
    at_ += static_cast<std::size_t>(end - rest.data());
    return {.number = value};
  }

  Part named() {
    constexpr std::size_t longest_shown = 32;
    const std::size_t start = at_;
    const auto is_in_name = [](unsigned char c) { return is_letter(c) || std::isdigit(c) != 0; };
    while (at_ < text_.size() && is_in_name(text_[at_])) ++at_;
    const std::string_view name = text_.substr(start, std::min(at_ - start, longest_shown));
    if (name == "a") return {writer_.first_voxel()};
    if (name == "b") {
      if (!with_) refuse(start, "b is the value of `with`, which is not given");
      if (!b_) b_ = writer_.voxel(*with_);
      return {*b_};
    }
    std::vector<std::string_view> names{"a", "b"};
    for (const FormulaFunction& function : formula_functions) {
      if (function.name == name) return call(function, start);
      names.push_back(function.name);
    }
    const std::string hint = suggestion(name, names);
    refuse(start, fmt::format(
                      "unknown name '{}'{}", name,
                      hint.empty() ? fmt::format("; there are {}", fmt::join(names, ", ")) : hint));
  }

  Part call(const FormulaFunction& function, std::size_t start) {
    if (!take("(")) refuse_next("'('");
    std::vector<int> arguments{term(disjunction())};
    while (take(",")) arguments.push_back(term(disjunction()));
    if (!take(")")) refuse_next("')'");
    if (arguments.size() != function.arguments) {
      refuse(start, fmt::format("{} takes {} value{}, not {}", function.name, function.arguments,
                                function.arguments == 1 ? "" : "s", arguments.size()));
    }
    return {function.write(writer_, arguments)};
  }

  std::string_view text_;
  std::optional<Image> with_;
  PixelType real_;
  FormulaWriter writer_;
  std::optional<int> b_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

struct ExpressionStep {
  std::string formula;
  ImageSource with;
};

const TableEntry expression_entry{
    {"expression", "Your own formula of each value",
     "A formula has a, b, numbers, brackets, + - * / ^, comparisons, && || !, and abs, sqrt, exp, "
     "log, floor, ceil, round, min, max and if(condition, then, otherwise). Put it in double "
     "quotes: formula=\"if(a > 0, log(a) - b, 0)\". The result is float32, or float64 if an image "
     "is float64 or has 32-bit integers. NaN and infinities follow IEEE 754; see custom.md."},
    +[](const Image& image, const ExpressionStep& step) {
      return expression(image,
                        {step.formula, step.with ? std::optional(step.with()) : std::nullopt});
    },
    {{"formula", &ExpressionStep::formula, "", "of a, the image's value, and b"},
     {"with", &ExpressionStep::with, "", "an image on the same grid, whose value is b"}}};

}  // namespace

Image expression(const Image& image, const ExpressionOptions& options) {
  if (options.formula.empty()) fail("expression: give a formula, such as formula=\"a * a + 1\"");
  return FormulaParser(image, options).image();
}

}  // namespace voxlane
