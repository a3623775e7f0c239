// While steps are being fused, a term's input is the number of a step. Each formula gets its own
// numbering at the end.

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "exec/step.hpp"
#include "graph/copy.hpp"

namespace voxlane {
namespace {

// As max_constants, for the size of a kernel's arguments.
constexpr std::size_t max_inputs = 6;

const Copy copy_op;

bool reads(const Term& term, Opcode how, std::size_t step) {
  return term.opcode == how && std::cmp_equal(term.a, step);
}

bool reads(const Formula& formula, Opcode how, std::size_t step) {
  return std::ranges::any_of(formula, [&](const Term& term) { return reads(term, how, step); });
}

/// The steps that a formula reads voxel by voxel.
std::set<std::size_t> images_of(const Formula& formula) {
  std::set<std::size_t> images;
  for (const Term& term : formula) {
    if (term.opcode == Opcode::voxel) images.insert(term.a);
  }
  return images;
}

/// `outer` with `inner` in place of the voxels of `step`, unless that is too large for one kernel.
std::optional<Formula> inlined(const Formula& outer, std::size_t step, const Formula& inner) {
  Formula merged = inner;
  std::map<std::pair<int, int>, int> input_terms;
  for (int i = 0; i < std::ssize(inner); ++i) {
    if (inner[i].opcode == Opcode::voxel) input_terms[{inner[i].a, -1}] = i;
    if (inner[i].opcode == Opcode::uniform) input_terms[{inner[i].a, inner[i].b}] = i;
  }
  input_terms[{step, -1}] = static_cast<int>(inner.size()) - 1;
  std::vector<int> moved;
  for (Term term : outer) {
    const int next = static_cast<int>(merged.size());
    const std::pair key(term.a, term.opcode == Opcode::uniform ? term.b : -1);
    moved.push_back(term.reads_input() ? input_terms.try_emplace(key, next).first->second : next);
    if (moved.back() != next) continue;
    if (term.has_term_a()) term.a = moved[term.a];
    if (term.has_term_b()) term.b = moved[term.b];
    merged.push_back(term);
  }
  if (merged.size() > max_terms || input_terms.size() - 1 > max_inputs ||
      std::ranges::count(merged, Opcode::constant, &Term::opcode) > max_constants) {
    return {};
  }
  return merged;
}

/// Whether a step's formulas leave an operation its share of a kernel's arguments, which have 1 KiB
/// in all on some devices. An image takes 80 bytes, and a constant 8.
bool leaves_room_for_op(const Step& step) {
  constexpr int most_bytes = 640;
  int bytes = 0;
  for (const Formula* formula : {&step.before, &step.after}) {
    std::set<int> inputs;
    for (const Term& term : *formula) {
      if (term.reads_input() && inputs.insert(term.a).second) bytes += 80;
      if (term.opcode == Opcode::constant) bytes += 8;
    }
  }
  return bytes <= most_bytes;
}

void make_passing(Formula& formula, std::size_t step) {
  for (Term& term : formula) {
    if (reads(term, Opcode::voxel, step)) term.opcode = Opcode::passing;
  }
}

class Fuser {
 public:
  Fuser(std::vector<Step> steps, std::vector<std::size_t> outputs)
      : steps_(std::move(steps)), outputs_(std::move(outputs)) {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      Step& step = steps_[i];
      for (const std::size_t input : step.inputs) users_[input].insert(i);
      step.after = step.node->formula;
      if (step.after.empty()) continue;
      for (Term& term : step.after) {
        if (term.reads_input()) term.a = static_cast<int>(step.inputs[term.a]);
      }
      step.inputs.clear();
    }
  }

  void merge() {
    const auto all = std::views::iota(std::size_t{0}, steps_.size());
    // Users first, so that a value which forks and joins again has one user by its turn.
    for (const std::size_t i : all | std::views::reverse) {
      const std::set<std::size_t>& users = users_[i];
      if (is_pointwise(i) && users.size() == 1 && is_pointwise(*users.begin())) push_into_users(i);
    }
    for (const std::size_t i : all) {
      if (is_pointwise(i)) pull_in_producer(i);
    }
    // Each user can repeat what reads only one image, and still load no more than before.
    for (const std::size_t i : all | std::views::reverse) {
      if (is_pointwise(i) && images_of(steps_[i].after).size() == 1) push_into_users(i);
    }
  }

  /// Drops the steps that are gone, and lists what each formula reads among its step's inputs.
  Graph finish() {
    Graph graph;
    std::vector<std::size_t> renumbered(steps_.size());
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      if (is_gone_[i]) continue;
      Step& step = steps_[i];
      if (is_pointwise(i)) {
        step.op = &copy_op;
        step.inputs = {*images_of(step.after).begin()};
        make_passing(step.after, step.inputs[0]);
      }
      if (!step.before.empty()) make_passing(step.before, step.inputs[0]);
      list_formula_inputs(step);
      for (std::size_t& input : step.inputs) input = renumbered[input];
      renumbered[i] = graph.steps.size();
      graph.steps.push_back(std::move(step));
    }
    for (const std::size_t output : outputs_) graph.outputs.push_back(renumbered[output]);
    return graph;
  }

 private:
  bool is_pointwise(std::size_t i) const {
    return !is_gone_[i] && !steps_[i].op && !steps_[i].after.empty();
  }

  bool is_output(std::size_t i) const { return std::ranges::count(outputs_, i) > 0; }

  /// Removes step `i`, whose work `heirs` have taken over.
  void retire(std::size_t i, const std::set<std::size_t>& heirs) {
    const Step& step = steps_[i];
    std::vector<std::size_t> inputs = step.inputs;
    for (const Term& term : step.after) {
      if (term.reads_input()) inputs.push_back(term.a);
    }
    for (const std::size_t input : inputs) {
      users_[input].erase(i);
      users_[input].insert(heirs.begin(), heirs.end());
    }
    for (const std::size_t heir : heirs) {
      auto& names = steps_[heir].names;
      names.insert(names.begin(), step.names.begin(), step.names.end());
    }
    is_gone_[i] = true;
  }

  /// `user` with pointwise step `i` inside it, if it can take it.
  std::optional<Step> absorbing(Step user, std::size_t i) const {
    const Formula& formula = steps_[i].after;
    if (reads(user.before, Opcode::uniform, i) || reads(user.after, Opcode::uniform, i)) return {};
    if (reads(user.after, Opcode::voxel, i)) {
      auto merged = inlined(user.after, i, formula);
      if (!merged) return {};
      user.after = std::move(*merged);
      if (user.op && !leaves_room_for_op(user)) return {};
    }
    const auto uses = std::ranges::count(user.inputs, i);
    if (uses == 0) return user;
    if (uses > 1 || user.inputs[0] != i || !user.op->takes_load_hook()) return {};
    auto before = user.before.empty() ? formula : inlined(user.before, i, formula);
    if (!before) return {};
    user.before = std::move(*before);
    if (!leaves_room_for_op(user)) return {};
    user.inputs[0] = *images_of(formula).begin();
    return user;
  }

  void push_into_users(std::size_t i) {
    if (is_output(i)) return;
    std::map<std::size_t, Step> changed;
    for (const std::size_t user : users_[i]) {
      auto step = absorbing(steps_[user], i);
      if (!step) return;
      changed.emplace(user, std::move(*step));
    }
    for (auto& [user, step] : changed) steps_[user] = std::move(step);
    retire(i, users_[i]);
  }

  /// Makes pointwise step `i` the store hook of an operation that only it reads.
  void pull_in_producer(std::size_t i) {
    Step& step = steps_[i];
    if (!leaves_room_for_op(step)) return;
    const std::set<std::size_t> images = images_of(step.after);
    for (const std::size_t image : images | std::views::reverse) {
      const Step& producer = steps_[image];
      if (!producer.op || !producer.after.empty() || !producer.op->takes_store_hook() ||
          users_[image].size() > 1 || is_output(image) ||
          producer.format.components != step.format.components ||
          reads(step.after, Opcode::uniform, image)) {
        continue;
      }
      make_passing(step.after, image);
      step.op = producer.op;
      step.inputs = producer.inputs;
      return retire(image, {i});
    }
  }

  static void list_formula_inputs(Step& step) {
    step.op_inputs = step.inputs.size();
    std::map<std::pair<Opcode, int>, int> listed;
    for (Formula* formula : {&step.before, &step.after}) {
      for (Term& term : *formula) {
        if (!term.reads_input()) continue;
        const auto [entry, is_new] = listed.try_emplace({term.opcode, term.a}, step.inputs.size());
        if (is_new) step.inputs.push_back(term.a);
        term.a = entry->second;
      }
    }
  }

  std::vector<Step> steps_;
  std::vector<std::size_t> outputs_;
  std::vector<std::set<std::size_t>> users_{steps_.size()};
  std::vector<bool> is_gone_ = std::vector<bool>(steps_.size());
};

}  // namespace

Graph fuse(Graph graph, bool merges) {
  Fuser fuser(std::move(graph.steps), std::move(graph.outputs));
  if (merges) fuser.merge();
  Graph fused = fuser.finish();
  fused.made = std::move(graph.made);
  return fused;
}

}  // namespace voxlane
