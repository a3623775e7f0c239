#include "ops/tridiagonal/tridiagonal.hpp"

#include <bit>

#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/text/table.hpp"
#include "voxlane/ops.hpp"
#include "voxlane/tridiagonal.hpp"

namespace voxlane {
namespace {

/// How many chunks of one line a GPU group can take. Across x it needs four lines or more, to read
/// neighbouring voxels.
int64_t max_chunks(int axis) {
  return axis == 0 ? group_size : group_size / 4;
}

Image solved(std::string_view name, TridiagonalPass pass, std::vector<Image> inputs) {
  const Format format{inputs[0].geometry(), inputs[0].type()};
  pass.chunk = 64 / size_of(format.type);
  const int64_t chunks = divide_up(format.geometry.size[pass.axis], pass.chunk);
  pass.task = TridiagonalPass::Task::solve;
  if (chunks > max_chunks(pass.axis)) {
    Format ends{format.geometry, format.type, 4};
    ends.geometry.size[pass.axis] = 2 * chunks;
    pass.task = TridiagonalPass::Task::reduce;
    const Image reduced =
        Node::computing(name, ends, std::make_unique<TridiagonalPass>(pass), inputs);
    TridiagonalPass shorter = pass;
    shorter.rows = TridiagonalPass::Rows::reduced;
    inputs.push_back(solved(name, shorter, {reduced}));
    pass.task = TridiagonalPass::Task::expand;
  }
  return Node::computing(name, format, std::make_unique<TridiagonalPass>(pass), inputs);
}

}  // namespace

std::array<Tile, 4> TridiagonalPass::planes_of(std::span<const Tile> inputs) const {
  const Tile& first = inputs[0];
  if (rows == Rows::matrix) return {first, inputs[1], inputs[2], inputs[3]};
  if (rows == Rows::reduced)
    return {first.plane(3), first.plane(0), first.plane(2), first.plane(1)};
  Tile other = inputs[rows == Rows::diffusion ? 1 : 0];
  other.hook = nullptr;
  return {first, other, other, other};
}

Box TridiagonalPass::input_box(int /*input*/, const Box& output, const Index& extent) const {
  Box lines = output;
  lines.size[axis] = extent[axis];
  return lines;
}

void TridiagonalPass::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const auto [first, lower, middle, upper] = planes_of(inputs);
  const Box lines = input_box(0, output.box, first.extent);
  const auto at_least = [](int64_t count) {
    return static_cast<int64_t>(std::bit_ceil<std::uint64_t>(count));
  };
  int64_t chunks = at_least(divide_up(lines.size[axis], chunk));
  if (task != Task::solve)
    chunks = group_size / (axis == 0 ? 1 : std::min<int64_t>(at_least(lines.size[0]), 32));
  Index block{1, 1, 1};
  block[axis] = chunks * chunk;
  block[axis == 0 ? 1 : 0] = group_size / chunks;
  with_real(output.type, [&]<class Real>(Real) {
    gpu.launch(Kernel("ops/tridiagonal/tridiagonal.cl", "tridiagonal")
                   .define("Real", output.type)
                   .define("ROWS", static_cast<int>(rows))
                   .define("TASK", static_cast<int>(task))
                   .define("AXIS", axis)
                   .define("CHUNK", chunk)
                   .define("CHUNKS", chunks)
                   .groups_per_unit(2),
               {lines.block_counts(block), 128 * group_size * chunk}, first, output, lower, middle,
               upper, task == Task::expand ? inputs.back() : lower, static_cast<Real>(coupling));
  });
}

Image implicit_step(std::string_view name, const Image& image,
                    const std::optional<Image>& diffusivity, int axis, double coupling) {
  TridiagonalPass pass;
  pass.rows = diffusivity ? TridiagonalPass::Rows::diffusion : TridiagonalPass::Rows::uniform;
  pass.axis = axis;
  pass.coupling = coupling;
  return solved(name, pass, diffusivity ? std::vector{image, *diffusivity} : std::vector{image});
}

Image solve_tridiagonal(const Image& image, const TridiagonalOptions& options) {
  constexpr std::string_view name = "solve_tridiagonal";
  std::vector inputs{image, options.lower, options.diagonal, options.upper};
  PixelType real = PixelType::float32;
  for (const Image& input : inputs) {
    check_scalar(name, input, "an image");
    check_same_grid(name, image, input);
    real = std::max(real, filter_real(input.type()));
  }
  for (Image& input : inputs) input = cast(input, {real});
  TridiagonalPass pass;
  pass.axis = static_cast<int>(options.axis);
  return solved(name, pass, inputs);
}

namespace {

struct TridiagonalStep {
  ImageSource lower, diagonal, upper;
  Axis axis = Axis::x;
};

Image tridiagonal_step(const Image& image, const TridiagonalStep& step) {
  if (!step.lower || !step.diagonal || !step.upper) {
    fail("solve_tridiagonal: give lower=FILE, diagonal=FILE and upper=FILE");
  }
  return solve_tridiagonal(image, {step.lower(), step.diagonal(), step.upper(), step.axis});
}

const TableEntry tridiagonal_entry{
    {"solve_tridiagonal", "Solve a tridiagonal system on every line along an axis",
     "Finds x with lower[i] x[i−1] + diagonal[i] x[i] + upper[i] x[i+1] = image[i], for many short "
     "lines or a few long ones. It does not pivot, so each matrix must be diagonally dominant or "
     "positive definite. The result is float32, or float64 if an image is. A NaN or an infinity "
     "can spoil its whole line."},
    tridiagonal_step,
    {{"lower", &TridiagonalStep::lower, "",
      "on the same grid; a line's first value does not count"},
     {"diagonal", &TridiagonalStep::diagonal, "", "on the same grid"},
     {"upper", &TridiagonalStep::upper, "", "on the same grid; a line's last value does not count"},
     {"axis", &TridiagonalStep::axis, "", "along which the lines run"}}};

}  // namespace
}  // namespace voxlane
