#include "algorithms/render/layer.hpp"

namespace voxlane::rays {

Layer::Layer(const Image& voxels, Caster& caster, int64_t bytes, int64_t largest_buffer,
             const Context& context, Statistics& work)
    : padded_(pad(voxels, {{apron, apron, apron}, {apron, apron, apron}})),
      grid_(voxels.geometry().size, std::min(bytes, largest_buffer), caster.largest_brick()) {
  for (int64_t number = 0; number < grid_.count(); ++number) {
    bytes_ += bytes_of_brick(grid_.box(number).size);
  }
  if (bytes_ > bytes) {
    bricks_.push_back(caster.new_brick(grid_.box(0).size));
    bytes_ = bytes_of_brick(grid_.box(0).size);
    return;
  }
  for (int64_t number = 0; number < grid_.count(); ++number) {
    bricks_.push_back(caster.new_brick(grid_.box(number).size));
    bricks_.back()->fill(voxels_of(number), context, work);
  }
}

Image Layer::voxels_of(int64_t number) const {
  const auto [start, size] = grid_.box(number);
  return crop(padded_, {{start[0], start[1], start[2]}, {{size[0], size[1], size[2]}}});
}

void Layer::cast(const Pass& pass, const Context& context, Statistics& work, Monitor& monitor,
                 double weight) {
  const bool take_turns = std::ssize(bricks_) < grid_.count();
  const std::vector<int64_t> order = grid_.front_to_back(pass.view);
  for (const int64_t number : order) {
    monitor.start_part(weight / static_cast<double>(order.size()));
    Brick& brick = *bricks_[take_turns ? 0 : number];
    if (take_turns) brick.fill(voxels_of(number), context, work);
    brick.cast(pass, grid_.place(number, number == order.front()), work,
               [&](double share) { monitor.report(share); });
  }
}

}  // namespace voxlane::rays
