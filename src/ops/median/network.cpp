#include "ops/median/network.hpp"

#include <fmt/ranges.h>

#include <map>
#include <mutex>
#include <ranges>

#include "core/box.hpp"

namespace voxlane {
namespace {

constexpr int no_wire = MedianNetwork::unused;

/// Builds steps in which each value has a number of its own: a wire.
class NetworkBuilder {
 public:
  NetworkBuilder(const Index& radius, int windows)
      : axis_(MedianNetwork::axis_for(radius)),
        window_{2 * radius[0] + 1, 2 * radius[1] + 1, 2 * radius[2] + 1} {
    const int64_t count = Box::whole(window_).count();
    select(0, windows, {.rank = count / 2, .unseen = count});
  }

  MedianNetwork finish() {
    drop_dead_wires();
    assign_slots();
    return std::move(network_);
  }

 private:
  using Wires = std::vector<int>;

  /// What is known of some windows from the layers that all of them hold, `first` to `end`.
  struct Candidates {
    Wires sorted{};
    /// The median's place among these and the unseen values.
    int64_t rank;
    int64_t unseen;
    int64_t first = 0, end = 0;
  };

  std::pair<int, int> exchange(int a, int b) {
    network_.steps.push_back({a, b, wires_, wires_ + 1});
    wires_ += 2;
    return {wires_ - 2, wires_ - 1};
  }

  /// Batcher's odd-even merge, for any two lengths.
  Wires merged(const Wires& a, const Wires& b) {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    if (a.size() == 1 && b.size() == 1) {
      const auto [low, high] = exchange(a[0], b[0]);
      return {low, high};
    }
    const auto every_other = [](const Wires& wires, std::size_t first) {
      Wires some;
      for (std::size_t i = first; i < wires.size(); i += 2) some.push_back(wires[i]);
      return some;
    };
    const Wires even = merged(every_other(a, 0), every_other(b, 0));
    const Wires odd = merged(every_other(a, 1), every_other(b, 1));
    Wires all{even[0]};
    for (std::size_t i = 0; all.size() < a.size() + b.size(); ++i) {
      if (i < odd.size() && i + 1 < even.size()) {
        const auto [low, high] = exchange(odd[i], even[i + 1]);
        all.insert(all.end(), {low, high});
      } else {
        all.push_back(i < odd.size() ? odd[i] : even[i + 1]);
      }
    }
    return all;
  }

  const Wires& sorted(const Box& box) {
    Wires& wires = sorted_[{box.start, box.size}];
    if (!wires.empty()) return wires;
    if (box.count() == 1) {
      network_.steps.push_back({.low = wires_, .voxel = box.start});
      return wires = {wires_++};
    }
    const int axis = box.size[2] > 1 ? 2 : box.size[1] > 1 ? 1 : 0;
    Box front = box;
    Box back = box;
    front.size[axis] /= 2;
    back.start[axis] += front.size[axis];
    back.size[axis] -= front.size[axis];
    const Wires& of_front = sorted(front);
    return wires = merged(of_front, sorted(back));
  }

  /// Merges layers `first` to `end` in, and forgets what is then too high or too low.
  void add_layers(Candidates& known, int64_t first, int64_t end) {
    if (first >= end) return;
    Box layers = Box::whole(window_);
    layers.start[axis_] = first;
    layers.size[axis_] = end - first;
    const Wires all = merged(known.sorted, sorted(layers));
    known.unseen -= layers.count();
    const int64_t too_low = std::max<int64_t>(known.rank - known.unseen, 0);
    known.sorted.assign(all.begin() + too_low,
                        all.begin() + std::min(known.rank + 1, int64_t{std::ssize(all)}));
    known.rank -= too_low;
  }

  /// Finds the medians of windows `first` to `end`.
  void select(int first, int end, Candidates known) {
    const int64_t shared_first = end - 1;
    const int64_t shared_end = first + window_[axis_];
    if (shared_first < shared_end) {
      if (known.sorted.empty()) known.first = known.end = shared_first;
      add_layers(known, shared_first, known.first);
      add_layers(known, known.end, shared_end);
      known.first = shared_first;
      known.end = shared_end;
    }
    if (end - first == 1) return network_.medians.push_back(known.sorted[0]);
    select(first, (first + end) / 2, known);
    select((first + end) / 2, end, known);
  }

  void drop_dead_wires() {
    last_use_.assign(wires_, nullptr);
    static const MedianNetwork::Step the_end;
    for (const int median : network_.medians) last_use_[median] = &the_end;
    for (MedianNetwork::Step& step : network_.steps | std::views::reverse) {
      for (int* wire : {&step.low, &step.high}) {
        if (*wire != no_wire && !last_use_[*wire]) *wire = no_wire;
      }
      if (step.a == no_wire || is_dead(step)) continue;
      for (const int wire : {step.a, step.b}) {
        if (!last_use_[wire]) last_use_[wire] = &step;
      }
    }
  }

  static bool is_dead(const MedianNetwork::Step& step) {
    return step.low == no_wire && step.high == no_wire;
  }

  void assign_slots() {
    std::vector<int> slot_of(wires_);
    std::vector<int> idle;
    for (MedianNetwork::Step& step : network_.steps) {
      if (is_dead(step)) continue;
      for (int* wire : {&step.a, &step.b}) {
        if (*wire == no_wire) continue;
        if (last_use_[*wire] == &step) idle.push_back(slot_of[*wire]);
        *wire = slot_of[*wire];
      }
      for (int* wire : {&step.low, &step.high}) {
        if (*wire == no_wire) continue;
        if (idle.empty()) idle.push_back(network_.slots++);
        *wire = slot_of[*wire] = idle.back();
        idle.pop_back();
      }
    }
    for (int& median : network_.medians) median = slot_of[median];
    std::erase_if(network_.steps, is_dead);
  }

  int axis_;
  Index window_;
  int wires_ = 0;
  std::map<std::pair<Index, Index>, Wires> sorted_;
  std::vector<const MedianNetwork::Step*> last_use_;
  MedianNetwork network_;
};

std::string network_code(const MedianNetwork& network) {
  std::string code = "#define FIND_MEDIANS Key kept";
  const auto add = std::back_inserter(code);
  for (int slot = 0; slot < network.slots; ++slot) fmt::format_to(add, ",s{}", slot);
  int sorts = 0;
  for (const auto& [a, b, low, high, voxel] : network.steps) {
    if (a == no_wire) {
      fmt::format_to(add, ";s{}=KEY_AT({})", low, fmt::join(voxel, ","));
    } else if (low == no_wire) {
      fmt::format_to(add, ";s{}=max(s{},s{})", high, a, b);
    } else if (high == no_wire) {
      fmt::format_to(add, ";s{}=min(s{},s{})", low, a, b);
    } else {
      fmt::format_to(add, ";SORT({},s{},s{},s{},s{})", sorts++, a, b, low, high);
    }
  }
  fmt::format_to(add, ";const Key medians[]={{s{}}}\n", fmt::join(network.medians, ",s"));
  return code;
}

}  // namespace

const MedianNetwork& MedianNetwork::of(const Index& radius, int windows) {
  static std::mutex mutex;
  static std::map<std::pair<Index, int>, MedianNetwork> made;
  const std::scoped_lock lock(mutex);
  MedianNetwork& network = made[{radius, windows}];
  if (network.code.empty()) {
    network = NetworkBuilder(radius, windows).finish();
    network.code = network_code(network);
  }
  return network;
}

}  // namespace voxlane
