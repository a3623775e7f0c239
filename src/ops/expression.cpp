#include "ops/expression.hpp"

#include <cmath>

#include "core/types.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"

namespace voxlane {

int Expression::add_term(const Term& term) {
  terms_.push_back(term);
  return static_cast<int>(terms_.size()) - 1;
}

int Expression::add_input(const Image& image) {
  inputs_.push_back(image);
  return static_cast<int>(inputs_.size()) - 1;
}

int Expression::voxel(const Image& image) {
  return add_term({Opcode::voxel, image.type(), add_input(image)});
}

int Expression::uniform(const Image& values, int index) {
  return add_term({Opcode::uniform, values.type(), add_input(values), index});
}

int Expression::constant(double value, PixelType type) {
  // An integer has no negative zero.
  return add_term(
      {.opcode = Opcode::constant, .type = type, .value = is_integer(type) ? value + 0.0 : value});
}

int Expression::convert(int term, PixelType type) {
  return terms_[term].type == type ? term : add_term({Opcode::convert, type, term});
}

int Expression::apply(Opcode opcode, int term) {
  return add_term({opcode, terms_[term].type, term});
}

int Expression::choose(int condition, int a, int b) {
  const PixelType type = terms_[a].type;
  const int holds = convert(condition, type);
  const int fails = apply(Opcode::equal, holds, constant(0, type));
  const int of_a = apply(Opcode::masked, a, holds);
  return apply(Opcode::add, of_a, apply(Opcode::masked, b, fails));
}

int Expression::apply(Opcode opcode, int a, int b) {
  ensure(terms_[a].type == terms_[b].type, "the terms' types differ");
  return add_term({opcode, terms_[a].type, a, b});
}

Image Expression::image(std::string_view name) const {
  const Image& first = inputs_[std::ranges::find(terms_, Opcode::voxel, &Term::opcode)->a];
  Format format = Format::like(first, terms_.back().type);
  for (const Term& term : terms_) {
    if (std::isfinite(term.value) &&
        std::abs(term.value) > limits_of(exact_real(term.type)).second) {
      fail("{}: {} is beyond float32; cast to float64 first", name, term.value);
    }
    if (term.opcode != Opcode::voxel) continue;
    const Image& other = inputs_[term.a];
    check_same_grid(name, first, other);
    if (format.components > 1 && other.components() > 1 &&
        format.components != other.components()) {
      fail("{}: the images have {} and {} components", name, format.components, other.components());
    }
    format.components = std::max(format.components, other.components());
  }
  return Node::pointwise(name, format, terms_, inputs_);
}

}  // namespace voxlane
