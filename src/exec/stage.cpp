#include "exec/stage.hpp"

namespace voxlane {

bool Stage::overlaps() const {
  // Handing small tiles from thread to thread takes longer than moving them.
  constexpr int64_t least_bytes = 64 << 10;
  return tiles() > 1 && std::ranges::any_of(tasks, [&](const Task& task) {
           return (task.loads() || task.stores()) && slots[task.slot] >= least_bytes;
         });
}

std::vector<Box> Stage::boxes(const Graph& graph, int64_t index) const {
  std::vector<Box> all(tasks.size());
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (tasks[i].to) all[i] = tasks[i].box;
  }
  all.back() = tasks.back().box.block_at(index, tile);
  for (std::size_t i = tasks.size(); i-- > 0;) {
    const Task& task = tasks[i];
    if (task.from) continue;
    const Step& step = graph.steps[task.step];
    all[i] = step.filled_box(all[i], i + 1 < tasks.size());
    // A task with several users covers what all of them need.
    for (std::size_t k = 0; k < task.inputs.size(); ++k) {
      const Box needed =
          step.input_box(k, all[i], graph.steps[step.inputs[k]].format.geometry.size);
      ensure(needed.count() > 0 && tasks[task.inputs[k]].box.contains(needed),
             "a part needs what the whole does not");
      all[task.inputs[k]] = all[task.inputs[k]].hull(needed);
    }
  }
  return all;
}

Overlap::Overlap(const Box& previous, const Box& box) : fresh(box) {
  int axis = 2;
  while (axis > 0 && box.size[axis] == 1 && previous.size[axis] == 1) --axis;
  Box moved = previous;
  moved.start[axis] = box.start[axis];
  moved.size[axis] = box.size[axis];
  const int64_t shared = std::min(previous.end(axis), box.end(axis)) - box.start[axis];
  if (moved != box || box.start[axis] < previous.start[axis] || shared <= 0) return;
  carried = box;
  carried.size[axis] = shared;
  fresh.start[axis] += shared;
  fresh.size[axis] -= shared;
}

}  // namespace voxlane
