#include "ops/arguments.hpp"
#include "ops/expression.hpp"
#include "ops/text/table.hpp"
#include "voxlane/denoise.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {

Image unsharp(const Image& image, const UnsharpOptions& options) {
  constexpr std::string_view name = "unsharp";
  check_finite(name, "amount", options.amount);
  check_not_negative(name, "threshold", options.threshold);
  const PixelType real = filter_real(image.type());
  const auto sigma = per_axis(name, "sigma", options.sigma, image.geometry(), 1e30);
  Expression e;
  const int value = e.convert(e.voxel(image), real);
  const int detail = e.apply(Opcode::subtract, value, e.voxel(recursive_gaussian(image, {sigma})));
  const int raised = e.apply(Opcode::at_least, detail, e.constant(-options.threshold, real));
  const int slight = e.apply(Opcode::at_most, raised, e.constant(options.threshold, real));
  const int excess = e.apply(Opcode::subtract, detail, slight);
  e.apply(Opcode::add, value, e.apply(Opcode::multiply, excess, e.constant(options.amount, real)));
  return e.image(name);
}

namespace {

const TableEntry unsharp_entry{
    {"unsharp", "Sharpen by adding the detail that smoothing takes away",
     "As ITK's UnsharpMaskImageFilter, which smooths with `recursive_gaussian`. The result is not "
     "clamped to the input's type; `cast` does that. A NaN or an infinity spreads over the whole "
     "image."},
    unsharp,
    {{"sigma", &UnsharpOptions::sigma, "mm", "of the smoothing"},
     {"amount", &UnsharpOptions::amount, "", "how much of the detail is added"},
     {"threshold", &UnsharpOptions::threshold, "", "only detail beyond this is added"}}};

}  // namespace
}  // namespace voxlane
