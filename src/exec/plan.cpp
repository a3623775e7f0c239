#include "exec/plan.hpp"

#include <algorithm>
#include <exception>
#include <limits>

#include "exec/cuts.hpp"

namespace voxlane {
namespace {

/// With less to move than this, overlapping saves a few milliseconds at most.
constexpr int64_t min_overlap_bytes = int64_t{256} << 20;
/// Work this small does not ask the device what is free, which can take longer than the work.
constexpr int64_t small_bytes = int64_t{16} << 20;
constexpr int64_t unlimited = std::numeric_limits<int64_t>::max();

Place place_of(Delivery delivery, bool is_gpu) {
  if (delivery == Delivery::kept) return Place::device;
  if (delivery == Delivery::stream) return Place::stream;
  return delivery == Delivery::memory && !is_gpu ? Place::borrowed : Place::host;
}

class Planner {
 public:
  Planner(const Request& request, Device& device) : request_(request), device_(device) {}

  Plan plan() {
    Plan whole = whole_plan(false);
    if (whole.peak_bytes > std::max(small_bytes, device_.pool().idle_bytes())) {
      room_.bytes = std::min(room_.bytes, device_.free_bytes() + device_.pool().idle_bytes());
    }
    Plan best = room_.holds(whole.stages[0]) ? overlapped(std::move(whole)) : tiled(whole);
    best.budget = room_.bytes == unlimited ? 0 : room_.bytes;
    return best;
  }

 private:
  Plan whole_plan(bool for_tiles) const {
    const Context* context = for_tiles ? request_.context : nullptr;
    Plan plan{fuse(order(request_.outputs, context, request_.loop_results), request_.fuses)};
    const Place to = place_of(request_.delivery, room_.is_gpu);
    plan.stages = {untiled(plan.graph, whole_stage(plan.graph, device_, to), room_)};
    plan.delivers = request_.delivery != Delivery::kept;
    plan.peak_bytes = plan.stages[0].peak_bytes;
    return plan;
  }

  CutOptions cut_options(int64_t device_bytes, int64_t host_bytes) const {
    return {room_, request_.delivery, device_bytes, host_bytes, false, request_.poll};
  }

  /// What fits runs in tiles too, if that hides transfers and adds none.
  Plan overlapped(Plan whole) const {
    if (whole.stages[0].is_copy() || whole.moved_bytes() < min_overlap_bytes) return whole;
    const CutOptions options = cut_options(room_.bytes / 4 * 3, unlimited);
    std::optional<Plan> plan = cut_into_stages(whole.graph, whole.stages[0], options);
    if (!plan) return whole;
    plan->graph = whole.graph;
    const bool gains =
        plan->moved_bytes() <= whole.moved_bytes() && plan->seconds() < whole.seconds();
    return gains ? std::move(*plan) : whole;
  }

  /// Images that stay on the device between stages spare transfers, and leave less for tiles.
  std::optional<Plan> quickest_cut(const Plan& whole, CutOptions options) const {
    std::optional<Plan> best;
    std::exception_ptr lack_of_disk;
    for (const int64_t share : {room_.bytes / 8, room_.bytes / 4 * 3, int64_t{0}}) {
      if (best && (share == 0 || !best->spills())) break;
      options.device_bytes = share;
      try {
        std::optional<Plan> plan = cut_into_stages(whole.graph, whole.stages[0], options);
        if (plan && (!best || plan->seconds() < best->seconds())) best = std::move(plan);
      } catch (const Cancelled&) {
        throw;
      } catch (const Error&) {
        if (!lack_of_disk) lack_of_disk = std::current_exception();
      }
    }
    if (!best && lack_of_disk) std::rethrow_exception(lack_of_disk);
    return best;
  }

  Plan tiled(const Plan& too_large) const {
    const Plan whole = whole_plan(true);
    // On the CPU, the budget is what host memory may hold.
    CutOptions options = cut_options(0, room_.is_gpu ? os::available_memory() / 2 : 0);
    std::optional<Plan> best = quickest_cut(whole, options);
    if (!best) {
      options.leanest = true;
      options.room.bytes = unlimited;
      best = cut_into_stages(whole.graph, whole.stages[0], options);
    }
    if (!best || best->peak_bytes > room_.bytes) refuse(too_large, best);
    best->graph = whole.graph;
    return std::move(*best);
  }

  [[noreturn]] void refuse(const Plan& whole, const std::optional<Plan>& leanest) const {
    const std::string& name = device_.info().name;
    int64_t needed = leanest ? leanest->peak_bytes : unlimited;
    if (std::ranges::max(whole.stages[0].slots) <= room_.largest_buffer) {
      needed = std::min(needed, whole.peak_bytes);
    }
    if (needed == unlimited) {
      fail<OutOfMemory>("even in tiles this needs a buffer over the {} bytes that {} allows",
                        room_.largest_buffer, name);
    }
    fail<OutOfMemory>("even in tiles this needs {} bytes on {}, and {} {}",
                      needed + request_.held_bytes, name,
                      room_.bytes == request_.budget ? "the memory budget is" : "it has only",
                      room_.bytes + request_.held_bytes);
  }

  const Request& request_;
  Device& device_;
  Room room_{&device_ != &cpu_device(), request_.budget > 0 ? request_.budget : unlimited,
             device_.largest_buffer()};
};

}  // namespace

double Plan::seconds() const {
  double sum = 0;
  for (const Stage& stage : stages) sum += stage.seconds;
  return sum;
}

int64_t Plan::moved_bytes() const {
  int64_t sum = 0;
  for (const Stage& stage : stages) {
    for (const Task& task : stage.tasks) {
      sum += task.loaded_bytes;
      if (task.stores()) sum += graph.steps[task.step].format.bytes_in(task.box);
    }
  }
  return sum;
}

bool Plan::spills() const {
  return std::ranges::any_of(stages, [&](const Stage& stage) {
    return stage.tasks.back().stores() && (!delivers || &stage != &stages.back());
  });
}

Plan make_plan(const Request& request, Device& device) {
  return Planner(request, device).plan();
}

}  // namespace voxlane
