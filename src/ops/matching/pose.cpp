#include "ops/matching/pose.hpp"

#include "graph/node.hpp"

namespace voxlane {

Image poses_at_rest(const std::vector<Affine>& maps) {
  std::vector<float> rows(maps.size() * pose_width);
  for (std::size_t i = 0; i < maps.size(); ++i)
    std::ranges::copy(maps[i].offset, std::ranges::copy(maps[i].matrix, &rows[i * pose_width]).out);
  return {std::move(rows), {.size = {pose_width, std::ssize(maps), 1}}};
}

std::vector<Affine> read_poses(const Image& poses, const Context& context) {
  const std::vector rows = poses.to_vector<float>(context);
  std::vector<Affine> maps(rows.size() / pose_width);
  for (std::size_t i = 0; i < maps.size(); ++i) {
    std::copy_n(&rows[i * pose_width], 9, maps[i].matrix.begin());
    std::copy_n(&rows[i * pose_width + 9], 3, maps[i].offset.begin());
  }
  return maps;
}

int64_t AdvancePoses::scratch_bytes(const Box& output, bool /*on_gpu*/) const {
  return pose_parameters * portions() * output.size[1] * int64_t{sizeof(float)};
}

void AdvancePoses::run(Gpu& gpu, std::span<const Tile> inputs, const Tile& output) const {
  constexpr std::string_view file = "ops/matching/pose.cl";
  const int64_t poses = output.extent[1];
  const Tile moments = gpu.scratch(PixelType::float32, {portions(), pose_parameters, poses});
  gpu.launch(kernel(file, "sum_moments"), {{portions(), poses, 1}}, inputs[0], moments, inputs[1],
             to_lever, static_cast<int>(portion_rows() * lattice[0]));
  gpu.launch(kernel(file, "advance_pose"), {{poses, 1, 1}}, moments, output, inputs[2], adam,
             centre[0], centre[1], centre[2], radius, is_rigid ? 1 : 0);
}

Image advance_poses(const Image& poses, const Image& pairs, const Image& slopes,
                    const PoseFreedom& freedom, const Adam& adam) {
  Geometry lattice = pairs.geometry();
  lattice.size[2] /= poses.geometry().size[1];
  auto op = std::make_unique<AdvancePoses>();
  op->lattice = lattice.size;
  const double radius = freedom.radius;
  op->to_lever = Ramp::between(lattice, {lattice.size, {radius, radius, radius}, freedom.centre});
  std::ranges::copy(freedom.centre, op->centre.begin());
  op->radius = static_cast<float>(radius);
  op->is_rigid = freedom.is_rigid;
  op->adam = adam;
  return Node::computing("advance poses", Format::like(poses, PixelType::float32), std::move(op),
                         {pairs, slopes, poses});
}

}  // namespace voxlane
