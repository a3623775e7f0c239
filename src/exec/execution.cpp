#include "exec/execution.hpp"

#include <map>

#include "core/stopwatch.hpp"
#include "exec/compute.hpp"
#include "exec/mover.hpp"
#include "exec/overlap.hpp"
#include "exec/spill.hpp"

namespace voxlane {
namespace {

class StageRun {
 public:
  StageRun(const Stage& stage, const Store* destination, Execution& execution)
      : stage_(stage), tasks_(stage.tasks), run_(execution), graph_(execution.plan.graph) {
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      const Task& task = tasks_[i];
      if (!task.loads()) continue;
      sources_.try_emplace(i, format_of(task), run_.stores[task.step],
                           [this] { run_.monitor.poll(); });
    }
    const Task& last = tasks_.back();
    if (destination) {
      result_ = *destination;
    } else if (last.to == Place::host) {
      result_ = {last.box, cpu_device().pool().take(format_of(last).bytes_in(last.box))};
    } else if (last.to == Place::file) {
      result_ = spill_file(format_of(last), last.box);
    }
    if (last.stores()) sink_.emplace(format_of(last), result_);
  }

  void run() {
    if (stage_.tiles() > 1) {
      run_tiles();
    } else if (tasks_.back().loads() && sink_) {
      relay(sources_.at(0), *sink_);
    } else {
      run_whole();
    }
    for (auto& [task, source] : sources_) {
      source.finish();
      run_.counts.downloaded_bytes += source.downloaded_bytes();
    }
    for (const Task& task : tasks_) {
      if (!task.to || (task.from == Place::device && task.to == Place::device)) continue;
      run_.stores[task.step] =
          task.to == Place::device ? Store{task.box, buffers_[task.slot]} : result_;
    }
    for (const std::size_t step : stage_.dead_stores) run_.stores[step] = {};
    add_counts(loader_.counts(), run_.counts);
    add_counts(storer_.counts(), run_.counts);
    if (!stage_.is_copy()) run_.counts.tiles += stage_.tiles();
  }

 private:
  const Format& format_of(const Task& task) const { return graph_.steps[task.step].format; }

  /// Task i's voxels in tile number `index`.
  Tile tile_of(std::size_t i, const std::vector<Box>& boxes, int64_t index) const {
    const Task& task = tasks_[i];
    const Format& format = format_of(task);
    if (task.from == Place::device) {
      const Store& store = run_.stores[task.step];
      return format.tile(store.buffer, store.box);
    }
    if (task.to && !task.stores()) {
      const Buffer& buffer = task.to == Place::device ? buffers_[task.slot] : result_.buffer;
      return format.tile(buffer, task.box).window(boxes[i]);
    }
    const bool takes_turns = task.loads() || task.stores();
    return format.tile(buffers_[task.slot + (takes_turns ? index % 2 : 0)], boxes[i]);
  }

  void fill_slot(std::size_t slot) {
    if (slot != 0) buffers_[slot] = run_.allocate(stage_.slots[slot]);
  }

  /// The weight for progress of `seconds` of the stage's estimates, which add up to `all`.
  void start_part(double seconds, double all) {
    run_.monitor.start_part(all > 0 ? stage_.seconds * seconds / all : 0);
  }

  void compute_task(std::size_t i, const std::vector<Box>& boxes, int64_t index) {
    const Stopwatch stopwatch;
    const Task& task = tasks_[i];
    const auto with_notes = [&](std::size_t which) {
      Tile tile = tile_of(which, boxes, index);
      tile.notes = &run_.notes[tasks_[which].step];
      return tile;
    };
    std::vector<Tile> inputs;
    std::ranges::transform(task.inputs, std::back_inserter(inputs), with_notes);
    compute(graph_.steps[task.step], inputs, with_notes(i),
            {run_.device, run_.counts, buffers_[task.scratch_slot], report_});
    run_.counts.compute_seconds += stopwatch.seconds();
  }

  void wait_for_kernels() {
    const Stopwatch stopwatch;
    run_.device.finish();
    run_.counts.compute_seconds += stopwatch.seconds();
  }

  void run_whole() {
    const std::vector<Box> boxes = stage_.boxes(graph_, 0);
    double all = 0;
    for (const Task& task : tasks_) all += task.seconds + task.store_seconds;
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      const Task& task = tasks_[i];
      start_part(task.seconds, all);
      fill_slot(task.slot);
      fill_slot(task.scratch_slot);
      if (task.loads()) {
        wait_for_kernels();  // the pool's memory may still be in use by one
        loader_.load(sources_.at(i), tile_of(i, boxes, 0));
      } else if (!task.from) {
        compute_task(i, boxes, 0);
      }
      buffers_[task.scratch_slot] = {};
      for (const std::size_t dead : task.releases) buffers_[tasks_[dead].slot] = {};
    }
    wait_for_kernels();
    start_part(tasks_.back().store_seconds, all);
    if (sink_) storer_.store(tile_of(tasks_.size() - 1, boxes, 0), *sink_);
  }

  void run_tiles() {
    for (std::size_t slot = 0; slot < buffers_.size(); ++slot) fill_slot(slot);
    wait_for_kernels();
    const Phase compute = [&](int64_t index) { compute_tile(index); };
    Phase load;
    Phase store;
    if (!sources_.empty()) load = [&](int64_t index) { load_tile(index); };
    if (sink_) {
      store = [&](int64_t index) {
        storer_.store(tile_of(tasks_.size() - 1, stage_.boxes(graph_, index), index), *sink_);
      };
    }
    if (stage_.overlaps())
      return run_overlapped(stage_.tiles(), load, compute, store, run_.monitor);
    for (int64_t index = 0; index < stage_.tiles(); ++index) {
      for (const Phase* phase : std::array<const Phase*, 3>{&load, &compute, &store}) {
        if (*phase) (*phase)(index);
      }
    }
  }

  /// What the tile before holds already is copied on the device, so that slabs read and upload each
  /// voxel once.
  void load_tile(int64_t index) {
    std::vector<Box> boxes = stage_.boxes(graph_, index);
    for (auto& [i, source] : sources_) {
      const Tile tile = tile_of(i, boxes, index);
      const auto [carried, fresh] = Overlap(loaded_[i], boxes[i]);
      if (carried.count() > 0) loader_.carry(tile_of(i, loaded_, index - 1), tile.window(carried));
      if (fresh.count() > 0) loader_.load(source, tile.window(fresh));
    }
    loaded_ = std::move(boxes);
  }

  void compute_tile(int64_t index) {
    const std::vector<Box> boxes = stage_.boxes(graph_, index);
    double all = 0;
    for (const Task& task : tasks_) all += task.from ? 0 : task.seconds;
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      if (tasks_[i].from) continue;
      start_part(tasks_[i].seconds, all * static_cast<double>(stage_.tiles()));
      compute_task(i, boxes, index);
    }
    wait_for_kernels();
  }

  /// From one store to another, neither on the device, which has no part in it.
  void relay(StoreAccess& source, StoreAccess& sink) {
    const Box& box = tasks_[0].box;
    const Format& format = format_of(tasks_[0]);
    const Index chunk = box.stretch(chunk_bytes(run_.plan.budget) / format.voxel_bytes());
    const int64_t count = Box::whole(box.block_counts(chunk)).count();
    const int64_t bytes = format.bytes_in(Box::whole(chunk));
    const std::array halves{cpu_device().pool().take(bytes), cpu_device().pool().take(bytes)};
    const auto in_passing = [&](int64_t index) {
      const Box part = box.block_at(index, chunk);
      return source.in_memory(part).value_or(format.tile(halves[index % 2], part));
    };
    const Phase load = [&](int64_t index) {
      const Tile tile = in_passing(index);
      if (!source.in_memory(tile.box)) source.read(tile);
    };
    const Phase store = [&](int64_t index) {
      start_part(1, static_cast<double>(count));
      sink.write(in_passing(index));
    };
    if (count > 1) return run_overlapped(count, load, store, {}, run_.monitor);
    load(0);
    store(0);
  }

  const Stage& stage_;
  const std::vector<Task>& tasks_;
  Execution& run_;
  const Graph& graph_;
  std::vector<Buffer> buffers_{stage_.slots.size()};
  std::map<std::size_t, StoreAccess> sources_;
  /// Unless it is made on the device.
  Store result_;
  std::optional<StoreAccess> sink_;
  /// The boxes of the last tile that was loaded.
  std::vector<Box> loaded_{tasks_.size()};
  std::function<void(double)> report_ = [this](double share) { run_.monitor.report(share); };
  /// Among tiles, progress is counted by what is computed.
  std::function<void(double)> report_move_ = [this](double share) {
    run_.monitor.report(stage_.tiles() == 1 ? share : 0);
  };
  // Last, so that their transfers end before any memory goes.
  Mover loader_{run_.device, run_.plan.budget, report_move_};
  Mover storer_{run_.device, run_.plan.budget, report_move_};
};

}  // namespace

void run_stage(const Stage& stage, const Store* destination, Execution& execution) {
  StageRun(stage, destination, execution).run();
}

void add_counts(const Statistics& more, Statistics& totals) {
  totals.compute_seconds += more.compute_seconds;
  totals.compile_seconds += more.compile_seconds;
  totals.uploaded_bytes += more.uploaded_bytes;
  totals.downloaded_bytes += more.downloaded_bytes;
  totals.kernel_launches += more.kernel_launches;
  totals.tiles += more.tiles;
}

}  // namespace voxlane
