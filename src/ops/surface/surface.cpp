#include "ops/surface/surface.hpp"

#include <numeric>

#include "core/linear.hpp"
#include "device/cpu/rows.hpp"
#include "graph/node.hpp"
#include "ops/surface/cubes.hpp"
#include "voxlane/ops.hpp"

namespace voxlane {
namespace {

/// Adds the triangles of the cube at `first`. surface.cl has its twin.
void add_triangles(const Index& first, const std::array<float, 8>& corners, int inside,
                   std::vector<Triangle>& triangles) {
  std::uint64_t edges = cube_cases()[inside];
  for (auto count = edges >> 60; count > 0; --count) {
    for (auto& vertex : triangles.emplace_back()) {
      const auto edge = static_cast<int>(edges & 15);
      const int from = edge_corner(edge);
      for (int axis = 0; axis < 3; ++axis) {
        vertex[axis] = static_cast<float>(first[axis] + (from >> axis & 1));
      }
      vertex[edge / 4] += corners[from] / (corners[from] - corners[from | 1 << edge / 4]);
      edges >>= 4;
    }
  }
}

/// Its result counts the triangles in each column of cubes along z. They themselves, in indices,
/// are added to a list on the host.
class MarchingCubes final : public Op {
 public:
  explicit MarchingCubes(std::vector<Triangle>& triangles) : triangles_(triangles) {}

  Box input_box(int /*input*/, const Box& output, const Index& extent) const override {
    return {output.start, {output.size[0] + 1, output.size[1] + 1, extent[2]}};
  }

  bool fills_whole(int axis) const override { return axis != 1; }
  bool takes_notes() const override { return true; }
  bool takes_store_hook() const override { return false; }

  void run(Cpu& cpu, std::span<const Tile> inputs, const Tile& output) const override {
    std::vector<std::vector<Triangle>> walls(output.box.size[1]);
    cpu.for_each_block(output.box, {output.box.size[0], 1, 1}, [&](const Box& row) {
      walls[row.start[1] - output.box.start[1]] = march_wall(inputs[0], output, row.start[1]);
    });
    for (const auto& wall : walls) triangles_.insert(triangles_.end(), wall.begin(), wall.end());
  }

  void run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const override {
    const Buffer cases = gpu.table(cube_cases());
    const auto march = [&](bool writes, const Buffer& starts, const Buffer& triangles) {
      gpu.launch(Kernel("ops/surface/surface.cl", "march_cubes").define("WRITES", writes ? 1 : 0),
                 {{divide_up(output.box.count(), group_size), 1, 1},
                  64 * group_size * inputs[0].extent[2]},
                 inputs[0], output, cases, starts, triangles);
    };
    march(false, cases, cases);
    const auto counts =
        gpu.read<std::uint32_t>(output.run_at(output.box.start, output.box.count()));
    std::vector<int64_t> starts(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), int64_t{0});
    const int64_t total = starts.back() + counts.back();
    const Buffer found =
        gpu.device().pool().take(std::max<int64_t>(total, 1) * int64_t{sizeof(Triangle)});
    march(true, gpu.table(starts), found);
    if (total == 0) return;
    triangles_.resize(triangles_.size() + total);
    gpu.device().download(found, &triangles_[triangles_.size() - total]);
  }

 private:
  /// The cubes between rows y and y + 1.
  static std::vector<Triangle> march_wall(const Tile& input, const Tile& output, int64_t y) {
    const int64_t width = input.extent[0];
    std::vector<Triangle> triangles;
    std::vector<std::uint32_t> counts(width - 1);
    std::array<std::vector<float>, 4> rows;
    rows.fill(std::vector<float>(width));
    // The four signs at each x, as the even bits of a case.
    std::vector<std::uint8_t> signs(width);
    for (int64_t z = -1; z + 1 < input.extent[2]; ++z) {
      for (int i = 0; i < 2; ++i) {
        rows[i].swap(rows[i + 2]);
        load_row(input, {0, y + i, z + 1}, width, rows[i + 2].data());
      }
      if (z < 0 || !take_signs(rows, signs)) continue;
      for (int64_t x = 0; x + 1 < width; ++x) {
        const int inside = signs[x] | signs[x + 1] << 1;
        if (inside == 0 || inside == 255) continue;
        std::array<float, 8> corners{};
        for (int i = 0; i < 8; ++i) corners[i] = rows[i / 2][x + i % 2];
        add_triangles({x, y, z}, corners, inside, triangles);
        counts[x] += static_cast<std::uint32_t>(cube_cases()[inside] >> 60);
      }
    }
    store_row(counts.data(), width - 1, output, {0, y, 0});
    return triangles;
  }

  /// Gives whether any is set. Compilers vectorise this loop, which is all that most rows need.
  static bool take_signs(const std::array<std::vector<float>, 4>& rows,
                         std::span<std::uint8_t> signs) {
    const std::array v{rows[0].data(), rows[1].data(), rows[2].data(), rows[3].data()};
    std::uint8_t any = 0;
    for (std::size_t x = 0; x < signs.size(); ++x) {
      signs[x] = static_cast<std::uint8_t>((v[0][x] > 0) + 4 * (v[1][x] > 0) + 16 * (v[2][x] > 0) +
                                           64 * (v[3][x] > 0));
      any |= signs[x];
    }
    return any != 0;
  }

  std::vector<Triangle>& triangles_;
};

bool is_mirrored(const Matrix& m) {
  return m[0] * (m[4] * m[8] - m[5] * m[7]) + m[1] * (m[5] * m[6] - m[3] * m[8]) +
             m[2] * (m[3] * m[7] - m[4] * m[6]) <
         0;
}

}  // namespace

std::vector<Triangle> iso_surface(const Image& level, const Context& context) {
  const Image padded = pad(cast(level, {PixelType::float32}),
                           {.before = {1, 1, 1}, .after = {1, 1, 1}, .value = -1});
  const Index& size = padded.geometry().size;
  std::vector<Triangle> triangles;
  Node::computing("iso-surface", {{.size = {size[0] - 1, size[1] - 1, 1}}, PixelType::uint32},
                  std::make_unique<MarchingCubes>(triangles), {padded})
      .evaluate(context);

  const Affine to_point = index_to_point(padded.geometry());
  const bool turns_over = is_mirrored(to_point.matrix);
  for (Triangle& triangle : triangles) {
    for (auto& vertex : triangle) {
      const Point point = to_point({vertex[0], vertex[1], vertex[2]});
      for (int axis = 0; axis < 3; ++axis) vertex[axis] = static_cast<float>(point[axis]);
    }
    if (turns_over) std::swap(triangle[1], triangle[2]);
  }
  return triangles;
}

}  // namespace voxlane
