#include <cmath>

#include "core/types.hpp"
#include "ops/resample/sample.hpp"

namespace voxlane {
namespace {

/// With this pitch and an even number of rows, a warp of 8 by 4 voxels takes about two turns for a
/// tap in any direction. Most other layouts take three.
constexpr int64_t staged_pitch = 24;
constexpr int64_t staged_warp_x = 8;
/// The rest of local memory holds the rows' positions.
constexpr int64_t staged_bytes = 28 << 10;

// The twins of sample.cl's.

struct Interior {
  Point lowest, beyond;
};

struct Reach {
  Point lead{};
  std::array<std::int32_t, 4> size{};
};

/// How a group works: it fills `block`, from local memory if it has a `reach`.
struct SamplingGroup {
  Index block;
  std::optional<Reach> reach{};
};

Interior interior_of(const Sample& op, const Tile& input) {
  const int64_t more = op.interpolation == Interpolation::cubic ? 1 : 0;
  Interior interior{op.positions.lowest, op.positions.beyond};
  for (int axis = 0; axis < (input.extent[2] == 1 ? 2 : 3); ++axis) {
    const auto first = static_cast<double>(input.box.start[axis] + more);
    const auto last = static_cast<double>(input.box.end(axis) - 1 - more);
    interior.lowest[axis] = std::max(interior.lowest[axis], first);
    interior.beyond[axis] = std::min(interior.beyond[axis], last);
  }
  return interior;
}

/// What the cubic taps of a block span.
std::optional<Reach> reach_if_it_fits(const Sample& op, const Index& block, int64_t cells) {
  const Sample::Limits spans = op.spans_of(Box::whole(block), {});
  const Point start = op.positions.at({0, 0, 0});
  Reach reach;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] = spans[axis];
    reach.lead[axis] = low - start[axis];
    reach.size[axis] = static_cast<int>(std::min(std::ceil(high - low), 1000.0)) + 4;
  }
  reach.size[1] += reach.size[1] % 2;
  if (reach.size[0] > staged_pitch || staged_pitch * reach.size[1] * reach.size[2] > cells)
    return {};
  return reach;
}

}  // namespace

void Sample::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  const bool is_cubic = interpolation == Interpolation::cubic;
  const bool is_flat = inputs[0].extent[2] == 1;
  const bool has_field = inputs.size() > 1;
  const PixelType real = exact_real(output.type);
  const int64_t cells = staged_bytes / size_of(real);

  SamplingGroup group{output.extent[2] > 1 ? Index{32, 8, 16} : Index{32, 64, 1}};
  // The cache takes five turns for each of a cubic's 64 taps.
  if (is_cubic && !is_flat && !has_field && output.extent[2] > 1) {
    for (const Index& block : {Index{8, 8, 8}, Index{16, 8, 8}}) {
      if (const auto reach = reach_if_it_fits(*this, block, cells)) group = {block, reach};
    }
  }
  // Without displacements, any tile stands in.
  Tile field = inputs.back();
  field.hook = nullptr;
  // More groups hide more waiting for memory, but leave too few registers for anything else.
  const bool is_light = !is_cubic && !has_field && !output.hook;
  const int groups_per_unit = real == PixelType::float64 ? 2 : is_light ? 6 : 4;
  const Kernel kernel = Kernel("ops/resample/sample.cl", "sample")
                            .define("Real", real)
                            .define("Position", PixelType::float64)
                            .define("TAPS", 1 << static_cast<int>(interpolation))
                            .define("FLAT", is_flat ? 1 : 0)
                            .define("Field", field.stored_type)
                            .define("FIELD_COMPONENTS", has_field ? field.components : 0)
                            .define("BLOCK_X", group.block[0])
                            .define("BLOCK_Y", group.block[1])
                            .define("BLOCK_Z", group.block[2])
                            .define("WARP_X", group.reach ? staged_warp_x : 16)
                            .define("STAGED_PITCH", staged_pitch)
                            .define("STAGED_CELLS", group.reach ? cells : 0)
                            .groups_per_unit(groups_per_unit);
  const Grid grid{output.box.block_counts(group.block),
                  (is_cubic ? 512 : 128) * Box::whole(group.block).count()};
  with_real(real, [&]<class Real>(Real) {
    for (int c = 0; c < output.components; ++c) {
      gpu.launch(kernel, grid, inputs[0].plane(c), output.plane(c), field, positions,
                 interior_of(*this, inputs[0]), group.reach.value_or(Reach{}),
                 static_cast<Real>(fill));
    }
  });
}

}  // namespace voxlane
