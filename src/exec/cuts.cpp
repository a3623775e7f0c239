#include "exec/cuts.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <set>

#include "exec/spill.hpp"

namespace voxlane {
namespace {

/// Bounds the time that planning takes.
constexpr std::size_t max_stage_tasks = 64;
constexpr double never = std::numeric_limits<double>::infinity();

/// Gives each task its inputs and releases. The tasks are in the order of their steps.
void link(const Graph& graph, std::vector<Task>& tasks) {
  std::vector<bool> is_used(tasks.size());
  for (Task& task : tasks | std::views::reverse) {
    if (task.from) continue;
    for (const std::size_t step : graph.steps[task.step].inputs) {
      const std::size_t input =
          std::ranges::lower_bound(tasks, step, {}, &Task::step) - tasks.begin();
      task.inputs.push_back(input);
      if (!is_used[input] && !tasks[input].to) task.releases.push_back(input);
      is_used[input] = true;
    }
  }
}

Place place_of(const Store& store, const Device& device) {
  if (store.buffer.device) return store.buffer.device == &device ? Place::device : Place::host;
  return store.source.in_order ? Place::stream : Place::file;
}

double seconds_of(const std::vector<Stage>& stages) {
  double seconds = stages.empty() ? never : 0;
  for (const Stage& stage : stages) seconds += stage.seconds;
  return seconds;
}

class Cutter {
 public:
  Cutter(const Graph& graph, const Stage& whole, const CutOptions& options)
      : graph_(graph), whole_(whole.tasks), options_(options) {}

  std::optional<Plan> plan() {
    for (std::size_t step = 0; step < whole_.size(); ++step) {
      if (is_output(step) || (options_.leanest && can_cut(step))) cut(step);
      if (!options_.leanest && !whole_[step].from) choose_cuts_before(step);
    }
    for (;;) {
      cut_shared_steps();
      Plan plan{.graph = {}, .delivers = options_.delivery != Delivery::kept};
      const std::optional<std::size_t> stuck = add_stages(plan);
      if (!stuck) return plan;
      if (!cut_all_of(*stuck)) return {};
    }
  }

 private:
  bool is_output(std::size_t step) const { return whole_[step].to.has_value(); }
  int64_t bytes_of(std::size_t step) const {
    return graph_.steps[step].format.bytes_in(whole_[step].box);
  }

  /// A source gains from a copy only if that frees it from its order.
  bool can_cut(std::size_t step) const {
    return !kept_[step] && whole_[step].from.value_or(Place::stream) == Place::stream;
  }

  /// Until the stages are in order, and it is known what else is there.
  Place likely_place(std::size_t step) const {
    if (bytes_of(step) <= options_.device_bytes / 2) return Place::device;
    return bytes_of(step) <= options_.host_bytes ? Place::host : Place::file;
  }

  void cut(std::size_t step) { kept_[step] = likely_place(step); }

  /// `target`, and all that it needs back to the stores.
  Stage stage_of(std::size_t target, Place to) const {
    std::map<std::size_t, Task> tasks{
        {target, {target, whole_[target].box, whole_[target].from, to}}};
    for (auto task = tasks.rbegin(); task != tasks.rend(); ++task) {
      if (task->second.from) continue;
      for (const std::size_t step : graph_.steps[task->first].inputs) {
        tasks[step] = {step, whole_[step].box, kept_[step] ? kept_[step] : whole_[step].from};
      }
    }
    Stage stage;
    for (const auto& [step, task] : tasks) stage.tasks.push_back(task);
    link(graph_, stage.tasks);
    return stage;
  }

  std::vector<Stage> tiled(const Stage& stage, int64_t bytes) const {
    options_.poll();
    if (stage.tasks.size() > max_stage_tasks) return {};
    const Room room{options_.room.is_gpu, bytes, options_.room.largest_buffer};
    const auto found = (options_.leanest ? leanest_tiling : quickest_tiling)(graph_, stage, room);
    return found ? std::vector{*found} : std::vector<Stage>{};
  }

  /// The stages that make `step` and put it in `place`; none if they do not fit in `bytes`. What
  /// the caller takes needs that place only if it cannot go there directly.
  std::vector<Stage> stages_for(std::size_t step, Place place, int64_t bytes) const {
    if (!is_output(step) || options_.delivery == Delivery::kept) {
      return tiled(stage_of(step, place), bytes);
    }
    const Place caller = whole_[step].to.value_or(place);
    std::vector<Stage> direct;
    if (options_.delivery != Delivery::over_the_input)
      direct = tiled(stage_of(step, caller), bytes);
    if (!direct.empty() && caller != Place::stream) return direct;

    std::vector<Stage> indirect = tiled(stage_of(step, place), bytes);
    if (indirect.empty()) return direct;
    const Task copy{step, whole_[step].box, place,
                    caller == Place::borrowed ? Place::host : caller};
    indirect.push_back(untiled(graph_, {{copy}}, options_.room));
    const auto rank = [&](const std::vector<Stage>& stages) {
      if (stages.empty() || !options_.leanest) return seconds_of(stages);
      return static_cast<double>(stages[0].peak_bytes);
    };
    return rank(direct) <= rank(indirect) ? direct : indirect;
  }

  double seconds_alone(std::size_t step) const {
    const int64_t bytes = options_.room.bytes - options_.device_bytes / 2;
    return seconds_of(stages_for(step, likely_place(step), bytes));
  }

  /// What might be kept in stores for `step`: nothing, one of its inputs, the streams behind it, or
  /// all of its inputs, which come last.
  std::vector<std::set<std::size_t>> choices_before(std::size_t step) const {
    std::set<std::size_t> inputs;
    std::set<std::size_t> streams;
    std::vector<std::set<std::size_t>> choices{{}};
    for (const std::size_t input : graph_.steps[step].inputs) {
      if (can_cut(input) && inputs.insert(input).second) choices.push_back({input});
    }
    for (const Task& task : stage_of(step, Place::file).tasks) {
      if (task.from && can_cut(task.step)) streams.insert(task.step);
    }
    for (const std::set<std::size_t>& choice : {streams, inputs}) {
      std::erase(choices, choice);
      choices.insert(choice.empty() ? choices.begin() : choices.end(), choice);
    }
    return choices;
  }

  /// Takes the choice that is quickest so far.
  void choose_cuts_before(std::size_t step) {
    const std::vector<std::set<std::size_t>> choices = choices_before(step);
    if (choices.size() == 1) return;
    std::set<std::size_t> best = choices.back();
    double best_seconds = never;
    for (const std::set<std::size_t>& choice : choices) {
      double seconds = 0;
      for (const std::size_t input : choice) {
        if (!seconds_[input]) seconds_[input] = seconds_alone(input);
        seconds += seconds_[input].value_or(never);
      }
      if (seconds >= best_seconds) continue;
      for (const std::size_t input : choice) cut(input);
      const double own = seconds_alone(step);
      for (const std::size_t input : choice) kept_[input].reset();
      if (seconds + own >= best_seconds) continue;
      best = choice;
      best_seconds = seconds + own;
      seconds_[step] = own;
    }
    for (const std::size_t input : best) cut(input);
  }

  /// Keeps what two stages need, so that it is computed once, and notes each store's last reader.
  void cut_shared_steps() {
    std::vector<std::set<std::size_t>> readers(whole_.size());
    for (std::size_t step = whole_.size(); step-- > 0;) {
      const bool is_shared = readers[step].size() > 1;
      if (is_shared && !whole_[step].from && !kept_[step]) cut(step);
      is_shared_[step] = is_shared;
      last_reader_[step] = readers[step].empty() ? step : *readers[step].rbegin();
      for (const std::size_t input : graph_.steps[step].inputs) {
        readers[input].insert(kept_[step] ? step : last_reader_[step]);
      }
    }
  }

  /// Gives false if there was nothing left to cut.
  bool cut_all_of(std::size_t target) {
    bool has_cut = false;
    for (const Task& task : stage_of(target, Place::file).tasks) {
      if (!can_cut(task.step)) continue;
      cut(task.step);
      has_cut = true;
    }
    return has_cut;
  }

  Place choose_place(std::size_t step, std::map<Place, int64_t>& live) const {
    const int64_t bytes = bytes_of(step);
    if (live[Place::device] + bytes <= options_.device_bytes &&
        bytes <= options_.room.largest_buffer) {
      return Place::device;
    }
    return live[Place::host] + bytes <= options_.host_bytes ? Place::host : Place::file;
  }

  /// Whether a source is better off in `place` than where it is.
  bool moves(std::size_t source, Place place) const {
    if (place == Place::device && whole_[source].from != place) {
      return is_shared_[source] || kept_[source];
    }
    return kept_[source] && !is_output(source);
  }

  /// Settles the places, in the order in which the stages run. Gives the step, if there is one,
  /// whose stage does not fit.
  std::optional<std::size_t> add_stages(Plan& plan) const {
    Cutter settled = *this;
    std::map<Place, int64_t> live;
    std::multimap<std::size_t, std::size_t> dead_after;
    for (std::size_t step = 0; step < whole_.size(); ++step) {
      const Place place = choose_place(step, live);
      settled.kept_[step].reset();
      if (whole_[step].from ? !moves(step, place) : !kept_[step]) continue;
      const bool is_delivered = is_output(step) && options_.delivery != Delivery::kept;
      if (place == Place::file && !is_delivered) check_spill_room(live[place] + bytes_of(step));
      std::vector<Stage> stages =
          settled.stages_for(step, place, options_.room.bytes - live[Place::device]);
      if (stages.empty()) return step;
      if (place == Place::file && stages.size() > 1) check_spill_room(live[place] + bytes_of(step));

      plan.peak_bytes = std::max(plan.peak_bytes, live[Place::device] + stages[0].peak_bytes);
      settled.kept_[step] = place;
      live[place] += bytes_of(step);
      if (!is_output(step)) dead_after.emplace(last_reader_[step], step);
      for (auto [dead, end] = dead_after.equal_range(step); dead != end; ++dead) {
        live[settled.kept_[dead->second].value_or(place)] -= bytes_of(dead->second);
        stages[0].dead_stores.push_back(dead->second);
      }
      std::ranges::move(stages, std::back_inserter(plan.stages));
    }
    return {};
  }

  const Graph& graph_;
  const std::vector<Task>& whole_;
  const CutOptions& options_;
  // For each step.
  std::vector<std::optional<Place>> kept_{whole_.size()};
  std::vector<std::optional<double>> seconds_ = std::vector<std::optional<double>>(whole_.size());
  std::vector<bool> is_shared_ = std::vector<bool>(whole_.size());
  std::vector<std::size_t> last_reader_ = std::vector<std::size_t>(whole_.size());
};

}  // namespace

Stage whole_stage(const Graph& graph, const Device& device, Place to) {
  Stage stage;
  for (const Step& step : graph.steps) {
    Task& task = stage.tasks.emplace_back(stage.tasks.size(), step.format.whole());
    if (!step.op) task.from = place_of(step.node->voxels, device);
  }
  for (const std::size_t output : graph.outputs) {
    Task& task = stage.tasks[output];
    task.to = task.from && to == Place::borrowed ? Place::host : to;
  }
  link(graph, stage.tasks);
  stage.tile = stage.tasks.back().box.size;
  const std::vector<Box> needed = stage.boxes(graph, 0);
  for (Task& task : stage.tasks) task.box = needed[task.step];
  return stage;
}

std::optional<Plan> cut_into_stages(const Graph& graph, const Stage& whole,
                                    const CutOptions& options) {
  return Cutter(graph, whole, options).plan();
}

}  // namespace voxlane
