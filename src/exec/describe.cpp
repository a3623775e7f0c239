#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "exec/plan.hpp"

namespace voxlane {
namespace {

std::string in_units(int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto value = static_cast<double>(bytes) / 1024;
  std::string_view units = "KMGTP";
  for (; value >= 1024 && units.size() > 1; units.remove_prefix(1)) value /= 1024;
  return fmt::format("{:.1f} {}iB", value, units[0]);
}

std::string tiles_of(const Stage& stage) {
  if (stage.is_copy()) return "a copy";
  if (stage.tiles() == 1) return "whole";
  const bool is_slab = std::ranges::count(stage.tile_counts(), 1) == 2;
  return fmt::format("{} {} of {}", stage.tiles(), is_slab ? "slabs" : "bricks",
                     fmt::join(stage.tile, "x"));
}

class Describer {
 public:
  Describer(const Plan& plan, const Device& device) : plan_(plan), device_(device) {}

  std::string text() {
    int64_t tiles = 0;
    for (std::size_t i = 0; i < plan_.stages.size(); ++i) {
      const Stage& stage = plan_.stages[i];
      print("stage {}: {}{}\n", i + 1, tiles_of(stage),
            stage.overlaps() ? ", with transfers overlapped" : "");
      for (const Task& task : stage.tasks) {
        add_work(stage, task);
        if (task.to) add_result(stage, task, plan_.delivers && i + 1 == plan_.stages.size());
      }
      if (!stage.is_copy()) tiles += stage.tiles();
    }
    print("device {}, kernels {}, tiles {}, upload {}, download {}, peak memory {}{}\n",
          device_.info().name, kernels_, tiles, in_units(uploaded_), in_units(downloaded_),
          in_units(plan_.peak_bytes), plan_.budget > 0 ? " of " + in_units(plan_.budget) : "");
    return text_;
  }

 private:
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
  }

  /// Steps are called #1, #2 and so on.
  std::string image_of(const Task& task) const {
    const Format& format = plan_.graph.steps[task.step].format;
    return fmt::format("#{} {} {}{}", task.step + 1, fmt::join(task.box.size, "x"),
                       name_of(format.type),
                       format.components > 1 ? fmt::format("[{}]", format.components) : "");
  }

  bool has_bus() const { return &device_ != &cpu_device(); }

  void add_work(const Stage& stage, const Task& task) {
    if (task.from == Place::device) return print("  use      {}, in place\n", image_of(task));
    if (task.from) {
      const bool uploads = has_bus() && !(stage.is_copy() && task.stores());
      if (uploads) uploaded_ += task.loaded_bytes;
      return print("  {:8} {} from {}: {}\n", uploads ? "upload" : "read", image_of(task),
                   task.from == Place::host ? "memory" : "a file", in_units(task.loaded_bytes));
    }
    const Step& step = plan_.graph.steps[task.step];
    std::vector<std::size_t> inputs;
    for (const std::size_t input : step.inputs) {
      if (std::ranges::count(inputs, input + 1) == 0) inputs.push_back(input + 1);
    }
    if (!inputs.empty()) ++kernels_;
    print("  {:8} {} = {}{}{}{}\n", inputs.empty() ? "set" : "kernel", image_of(task),
          fmt::join(step.names, " + "), step.names.size() > 1 ? " (fused)" : "",
          inputs.empty() ? "" : " of #", fmt::join(inputs, ", #"));
  }

  void add_result(const Stage& stage, const Task& task, bool is_delivered) {
    const int64_t bytes = plan_.graph.steps[task.step].format.bytes_in(task.box);
    if (!task.stores()) {
      return print("  keep     #{} {}: {}\n", task.step + 1,
                   is_delivered ? "as the output" : "on the device", in_units(bytes));
    }
    const bool downloads = has_bus() && !(stage.is_copy() && task.loads());
    if (downloads) downloaded_ += bytes;
    const char* spill = task.to == Place::host ? "host memory" : "a temporary file";
    print("  {:8} #{} to {}: {}\n", downloads ? "download" : "write", task.step + 1,
          is_delivered ? "the output" : spill, in_units(bytes));
  }

  const Plan& plan_;
  const Device& device_;
  std::string text_;
  int64_t kernels_ = 0;
  int64_t uploaded_ = 0;
  int64_t downloaded_ = 0;
};

}  // namespace

std::string describe(const Plan& plan, const Device& device) {
  return Describer(plan, device).text();
}

}  // namespace voxlane
