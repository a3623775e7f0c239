#include "exec/survey.hpp"

#include <algorithm>
#include <numeric>

namespace voxlane {
namespace {

// Round figures for a card of today and a few cores. Only their ratios matter, and only to speed.

struct Speed {
  double bytes_per_second;
  /// For each launch, or each unbroken stretch that is moved.
  double latency;

  double seconds(int64_t bytes, int64_t calls = 1) const {
    return static_cast<double>(bytes) / bytes_per_second + static_cast<double>(calls) * latency;
  }
};

constexpr Speed gpu_speed{1e12, 2e-5};
constexpr Speed cpu_speed{1e10, 2e-5};
constexpr Speed bus_speed{4e10, 1e-8};
constexpr Speed file_speed{2e9, 1e-6};
constexpr double tile_latency = 3e-5;

double transfer_seconds(Place place, const Format& format, const Box& part, const Box& stored) {
  if (place == Place::device || place == Place::borrowed || part.count() == 0) return 0;
  const Speed& speed = place == Place::host ? bus_speed : file_speed;
  return speed.seconds(format.bytes_in(part), part.count() / stored.run_length(part));
}

class Survey {
 public:
  Survey(const Graph& graph, Stage& stage, bool is_gpu)
      : graph_(graph), stage_(stage), is_gpu_(is_gpu) {
    for (Task& task : stage.tasks) {
      task.loaded_bytes = 0;
      task.seconds = task.store_seconds = 0;
    }
  }

  /// Counts tile `index` for `weight` tiles.
  bool add_tile(int64_t index, int64_t weight) {
    if (index != next_index_) previous_ = stage_.boxes(graph_, index - 1);
    const std::vector<Box> boxes = stage_.boxes(graph_, index);
    const auto times = static_cast<double>(weight);
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      Task& task = stage_.tasks[i];
      const Step& step = graph_.steps[task.step];
      bytes_[i] = std::max(bytes_[i], step.format.bytes_in(boxes[i]));
      if (task.to) {
        task.store_seconds += times * transfer_seconds(*task.to, step.format, boxes[i], task.box);
      }
      if (!task.from) {
        scratch_[i] = std::max(scratch_[i], step.op->scratch_bytes(boxes[i], is_gpu_));
        task.seconds += times * compute_seconds(i, boxes);
      } else if (task.loads()) {
        const Box fresh = Overlap(previous_[i], boxes[i]).fresh;
        if (task.from == Place::stream && !goes_forwards(i, fresh)) return false;
        task.loaded_bytes += weight * step.format.bytes_in(fresh);
        task.seconds += times * transfer_seconds(*task.from, step.format, fresh, task.box);
      }
    }
    previous_ = boxes;
    next_index_ = index + 1;
    return true;
  }

  void finish() {
    stage_.slots = {0};  // for tasks that need none
    stage_.peak_bytes = 0;
    if (stage_.tiles() > 1) {
      share_slots();
    } else if (!stage_.is_copy() || !stage_.tasks[0].stores()) {
      follow_lifetimes();
    }
    std::array<double, 3> load_compute_store{};
    for (const Task& task : stage_.tasks) {
      load_compute_store[task.from ? 0 : 1] += task.seconds;
      load_compute_store[2] += task.store_seconds;
    }
    // The three run at once, but for the first and the last tile.
    const double longest = std::ranges::max(load_compute_store);
    const double all = std::reduce(load_compute_store.begin(), load_compute_store.end());
    const auto tiles = static_cast<double>(stage_.tiles());
    stage_.seconds = longest + (all - longest) / tiles + tiles * tile_latency;
    stage_.work_seconds = load_compute_store[1] + tiles * tile_latency;
    // Work on halos is not free even when it is hidden: on the CPU the three share the cores.
    stage_.seconds += load_compute_store[1] * (is_gpu_ ? 0.25 : 1);
  }

 private:
  double compute_seconds(std::size_t i, const std::vector<Box>& boxes) const {
    const auto bytes_of = [&](std::size_t task) {
      return graph_.steps[stage_.tasks[task].step].format.bytes_in(boxes[task]);
    };
    int64_t bytes = bytes_of(i);
    for (const std::size_t input : stage_.tasks[i].inputs) bytes += bytes_of(input);
    const double effort = graph_.steps[stage_.tasks[i].step].op->effort();
    const Speed& speed = is_gpu_ ? gpu_speed : cpu_speed;
    return speed.seconds(0) + effort * speed.seconds(bytes, 0);
  }

  bool goes_forwards(std::size_t i, const Box& fresh) {
    const Box& stored = stage_.tasks[i].box;
    if (previous_[i].count() > 0) {
      reached_[i] = std::max(reached_[i], stored.offset_of(previous_[i].last()) + 1);
    }
    return fresh.count() == 0 || stored.offset_of(fresh.start) >= reached_[i];
  }

  std::size_t new_slot(int64_t bytes) {
    if (bytes == 0) return 0;
    stage_.slots.push_back(bytes);
    return stage_.slots.size() - 1;
  }

  /// One tile takes each buffer from the pool when it is needed, and returns it when it is dead.
  void follow_lifetimes() {
    int64_t live = 0;
    for (std::size_t i = 0; i < stage_.tasks.size(); ++i) {
      Task& task = stage_.tasks[i];
      task.slot =
          new_slot(task.from == Place::device || task.to == Place::borrowed ? 0 : bytes_[i]);
      task.scratch_slot = new_slot(scratch_[i]);
      live += stage_.slots[task.slot];
      stage_.peak_bytes = std::max(stage_.peak_bytes, live + scratch_[i]);
      for (const std::size_t dead : task.releases) live -= stage_.slots[stage_.tasks[dead].slot];
    }
  }

  /// Many tiles keep their buffers throughout, and tasks that are never live at once share one.
  void share_slots() {
    std::vector<int64_t>& slots = stage_.slots;
    std::vector<std::size_t> idle;
    const auto take = [&](int64_t bytes) {
      if (bytes == 0 || idle.empty()) return new_slot(bytes);
      const auto nearest = std::ranges::min_element(
          idle, {}, [&](std::size_t slot) { return std::abs(slots[slot] - bytes); });
      const std::size_t slot = *nearest;
      idle.erase(nearest);
      slots[slot] = std::max(slots[slot], bytes);
      return slot;
    };
    for (std::size_t i = 0; i < stage_.tasks.size(); ++i) {
      Task& task = stage_.tasks[i];
      if (task.loads() || task.stores()) {
        task.slot = new_slot(bytes_[i]);
        new_slot(bytes_[i]);
      } else if (task.to == Place::device) {
        task.slot = new_slot(graph_.steps[task.step].format.bytes_in(task.box));
      } else {
        task.slot = task.from || task.to ? 0 : take(bytes_[i]);
      }
      task.scratch_slot = take(scratch_[i]);
      if (task.scratch_slot != 0) idle.push_back(task.scratch_slot);
      for (const std::size_t dead : task.releases) {
        if (!stage_.tasks[dead].from) idle.push_back(stage_.tasks[dead].slot);
      }
    }
    stage_.peak_bytes = std::reduce(slots.begin(), slots.end());
  }

  const Graph& graph_;
  Stage& stage_;
  bool is_gpu_;
  int64_t next_index_ = 0;
  // For each task.
  std::vector<Box> previous_{stage_.tasks.size()};
  std::vector<int64_t> bytes_ = std::vector<int64_t>(stage_.tasks.size());
  std::vector<int64_t> scratch_ = bytes_;
  std::vector<int64_t> reached_ = bytes_;
};

}  // namespace

bool survey(const Graph& graph, Stage& stage, bool is_gpu, Coverage coverage) {
  const Task& last = stage.tasks.back();
  const Box first_tile{last.box.start, stage.tile};
  if (last.to == Place::stream && last.box.run_length(first_tile) != first_tile.count()) {
    return false;
  }
  Survey survey(graph, stage, is_gpu);
  const Index counts = stage.tile_counts();
  const int64_t tiles = stage.tiles();
  if (coverage == Coverage::every_tile || tiles <= 8) {
    for (int64_t index = 0; index < tiles; ++index) {
      if (!survey.add_tile(index, 1)) return false;
    }
  } else {
    const int64_t middle =
        Box::whole(counts).offset_of({counts[0] / 2, counts[1] / 2, counts[2] / 2});
    if (!survey.add_tile(0, 1) || !survey.add_tile(middle, tiles - 2) ||
        !survey.add_tile(tiles - 1, 1)) {
      return false;
    }
  }
  survey.finish();
  return true;
}

}  // namespace voxlane
