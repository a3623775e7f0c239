#include "core/border.hpp"
#include "device/bad_kernel.hpp"
#include "graph/node.hpp"
#include "ops/arguments.hpp"
#include "ops/custom/real_type.hpp"
#include "voxlane/custom.hpp"

namespace voxlane {
namespace {

struct CallersKernel final : Op {
  std::string source;
  std::vector<double> spacing_and_parameters;
  Index radius{};

  int64_t window_count() const {
    return (2 * radius[0] + 1) * (2 * radius[1] + 1) * (2 * radius[2] + 1);
  }

  Box input_box(int /*input*/, const Box& output, const Index& extent) const override {
    return stencil_box(output, radius, Border::nearest, extent);
  }

  double effort() const override { return 1 + static_cast<double>(window_count()) / 4; }

  /// A hook's arguments cannot reach a load inside the caller's function.
  bool takes_load_hook() const override { return false; }

  void run(Cpu& /*cpu*/, std::span<const Tile> /*inputs*/, const Tile& /*output*/) const override {
    fail("run_kernel: it needs a CUDA or OpenCL device; on the CPU use `expression`");
  }

  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override {
    constexpr int64_t tile_x = 32;
    Kernel kernel("ops/custom/run_kernel.cl", "run_kernel");
    kernel.define("Real", output.type)
        .define("TILE_X", tile_x)
        .define("RADIUS_X", radius[0])
        .define("RADIUS_Y", radius[1])
        .define("RADIUS_Z", radius[2])
        .groups_per_unit(2)
        .add_code(
            fmt::format("#line 1 \"voxel.cl\"\n{}#line 1 \"source\"\n{}\n\n#line 1 \"hooks\"\n",
                        embedded_kernels().at("ops/custom/voxel.cl"), source));
    const Buffer table = with_real(output.type, [&]<class Real>(Real) {
      return gpu.table(
          std::vector<Real>(spacing_and_parameters.begin(), spacing_and_parameters.end()));
    });
    const auto launch = [&](const auto&... with) {
      // What the function does is unknown, so a few hundred operations are allowed for.
      const int64_t cost = (16 * window_count() + 256) * group_size;
      gpu.launch(kernel, {output.box.block_counts({tile_x, group_size / tile_x, 1}), cost},
                 inputs[0], output, with..., table,
                 static_cast<std::int32_t>(spacing_and_parameters.size() - 3));
    };
    try {
      if (inputs.size() == 1) return launch();
      kernel.define("With", inputs[1].type);
      launch(inputs[1]);
    } catch (const BadKernel& error) {
      fail("run_kernel: {}", error.what());
    }
  }
};

}  // namespace

Image run_kernel(const Image& image, const RunKernelOptions& options) {
  constexpr std::string_view name = "run_kernel";
  constexpr int max_radius = 1024;
  constexpr std::size_t max_parameters = 1 << 16;
  if (options.source.find('\0') != std::string::npos) {
    fail("{}: the source must be UTF-8, and this is not", name);
  }
  if (options.source.find("compute") == std::string::npos) {
    fail("{}: the source must define FUNCTION Real compute(Voxel v)", name);
  }
  if (options.parameters.size() > max_parameters) {
    fail("{}: it takes at most {} parameters, not {}", name, max_parameters,
         options.parameters.size());
  }
  const PixelType real = real_type_of(image, options.with);
  std::vector inputs{image};
  if (options.with) {
    check_same_grid(name, image, *options.with);
    if (options.with->components() != image.components()) check_scalar(name, *options.with, "with");
    inputs.push_back(*options.with);
  }

  auto op = std::make_unique<CallersKernel>();
  op->source = options.source;
  const Geometry& grid = image.geometry();
  std::ranges::copy(per_axis(name, "radius", options.radius, grid, max_radius), op->radius.begin());
  op->spacing_and_parameters.assign(grid.spacing.begin(), grid.spacing.end());
  for (const double value : options.parameters) {
    check_holds(name, "parameter", value, real);
    op->spacing_and_parameters.push_back(value);
  }
  return Node::computing(name, Format::like(image, real), std::move(op), inputs);
}

}  // namespace voxlane
