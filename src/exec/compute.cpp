#include "exec/compute.hpp"

#include <algorithm>

#include "device/hook.hpp"

namespace voxlane {

void compute(const Step& step, std::span<const Tile> inputs, Tile output, const Workplace& where) {
  std::vector<Tile> own(inputs.begin(), inputs.begin() + static_cast<int64_t>(step.op_inputs));
  if (!step.before.empty()) {
    own[0].type = step.before.back().type;
    own[0].hook = std::make_shared<Hook>(step.before, inputs);
  }
  if (!step.after.empty()) {
    output.type = std::ranges::find(step.after, Opcode::passing, &Term::opcode)->type;
    output.hook = std::make_shared<Hook>(step.after, inputs);
  }

  const bool mixes = step.op->mixes_components();
  const int runs = mixes ? 1 : output.components;
  std::vector<Tile> from = own;
  for (int run = 0; run < runs; ++run) {
    for (std::size_t i = 0; i < own.size() && !mixes; ++i) from[i] = own[i].plane(run);
    const Tile to = mixes ? output : output.plane(run);
    if (auto* device = dynamic_cast<GpuDevice*>(&where.device)) {
      Gpu gpu(*device, where.counts, where.scratch);
      step.op->run(gpu, from, to);
    } else {
      Cpu cpu(where.counts, where.scratch,
              [&](double share) { where.on_progress((run + share) / runs); });
      step.op->run(cpu, from, to);
    }
  }
}

}  // namespace voxlane
