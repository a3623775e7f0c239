#pragma once

#include <string_view>
#include <vector>

#include "core/formula.hpp"
#include "voxlane/image.hpp"

namespace voxlane {

/// Builds a formula of images. Building a term gives its number, for later ones to use.
class Expression {
 public:
  int voxel(const Image& image);
  int uniform(const Image& values, int index);
  int constant(double value, PixelType type);
  int convert(int term, PixelType type);

  /// The result has the type of its terms, which must be the same.
  int apply(Opcode opcode, int term);
  int apply(Opcode opcode, int a, int b);

  /// `a` where `condition`, which is 0 or 1 in any type, is 1, and otherwise `b`.
  int choose(int condition, int a, int b);

  /// The image of the last term, on the grid of the first `voxel`.
  Image image(std::string_view name) const;

 private:
  int add_term(const Term& term);
  int add_input(const Image& image);

  Formula terms_;
  std::vector<Image> inputs_;
};

}  // namespace voxlane
