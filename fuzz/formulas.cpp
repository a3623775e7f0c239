#include "harness.hpp"

namespace voxlane::fuzz {

std::vector<std::string> seeds() {
  return {"if(a > 0 && !(b <= 1e-3), log(a) - b, -0.5)", "min(a, b) ^ -2 + max(abs(a), 3) / exp(b)",
          "round(a) == floor(b) || ceil(a) != sqrt(b) * a ^ 2.5"};
}

void take(const std::string& input) {
  expression(small_image(), {.formula = input, .with = small_image()})
      .evaluate(Context(impatient()));
}

}  // namespace voxlane::fuzz
