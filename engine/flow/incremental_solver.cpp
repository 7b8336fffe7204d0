// The incremental rate solver. It works on groups of variables that share a bottleneck, and only as far as a change
// reaches.
//
// A constraint whose inputs have changed fills itself again: it takes over the variables of any group that is faster
// than its own can be, and gives its own group all that is left. The constraints that this group loads then do the
// same, the slowest first. That ends at the max-min rates, as consistent marking does (Charny, Clark and Jain, 1995).
//
// A constraint with much to spare is not told of every change. It gives each of its inputs a safe rate, and hears only
// when one passes that. So the end of one flow of an incast costs nothing for the links of the others.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "engine/flow/bottleneck_graph.h"
#include "engine/flow/indexed_heap.h"
#include "engine/flow/rate_solver.h"

namespace podsim {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Rates this close count as one, so that rounding does not move variables to and fro.
constexpr double rate_tie = 1 + 1e-11;

/// A smaller share than this is rounding, and is not passed on as a change.
constexpr double least_change = 1e-14;

/// A constraint is watched from this load on, and until its load is under the next.
constexpr double load_to_watch = 0.85;
constexpr double load_to_unwatch = 0.7;

class IncrementalSolver final : public RateSolver {
  using Slot = BottleneckGraph::Slot;
  using Member = BottleneckGraph::Member;
  using Input = BottleneckGraph::Input;
  static constexpr std::uint32_t none = BottleneckGraph::none;

 public:
  explicit IncrementalSolver(std::size_t constraints) : slots_(constraints, none) {}

  void add(std::uint32_t id, Demand demand) override {
    if (id >= variables_.size()) variables_.resize(id + 1);
    Variable& variable = variables_[id];
    variable.members.reserve(demand.uses.size());
    bool is_capped = true;
    for (const Use& use : demand.uses) {
      if (slots_[use.constraint] == none) slots_[use.constraint] = add_slot(use.constraint);
      variable.members.push_back({use.amount, slots_[use.constraint], id});
      is_capped &= use.amount * demand.cap * rate_tie < 1;
    }
    // A cap that comes before every constraint is one more, which only this variable uses.
    if (is_capped && variable.cap_slot == none) variable.cap_slot = add_slot(none);
    if (is_capped) variable.members.push_back({1 / demand.cap, variable.cap_slot, id});
    for (const Member& member : variable.members) constraints_[member.slot].all_amounts += member.amount;
    added_.push_back(id);
  }

  void remove(std::uint32_t id) override {
    Variable& variable = variables_[id];
    for (Member& member : variable.members) {
      constraints_[member.slot].all_amounts -= member.amount;
      if (variable.group == none) continue;
      graph_.leave(member);
      if (rates_[member.slot] < infinity) mark_stale(member.slot);
    }
    variable.members.clear();
    variable.group = variable.reported_group = none;
  }

  std::span<const Change> solve() override {
    for (const std::uint32_t id : added_) place(id);
    added_.clear();
    while (!stale_groups_.empty() || !stale_others_.empty()) {
      const Slot slot = stale_groups_.empty() ? stale_others_.back() : stale_groups_.top().id;
      if (stale_groups_.empty()) stale_others_.pop_back();
      stale_groups_.erase(slot);
      fill(slot);
      is_stale_[slot] = 0;
    }
    report();
    return changes_;
  }

  std::span<const ClockRate> clock_rates() const override { return clock_rates_; }
  std::uint64_t work() const override { return work_; }

 private:
  struct Constraint {
    std::uint32_t id = 0;               // the caller's number for it, or `none` for a cap
    bool has_new_rate = false;          // whether it is in `with_new_rate_`
    double all_amounts = 0;             // of every variable that uses it
    double least_safe_rate = infinity;  // at most the least of its group's edges to unwatched constraints
  };

  struct Variable {
    std::vector<Member> members;  // empty once it is removed
    Slot group = none;
    Slot reported_group = none;
    Slot cap_slot = none;  // kept for the next variable of this number
  };

  Slot add_slot(std::uint32_t id) {
    constraints_.push_back({.id = id});
    rates_.push_back(infinity);
    is_stale_.push_back(0);
    return graph_.add_slot();
  }

  void mark_stale(Slot slot) {
    if (is_stale_[slot] != 0) return;
    is_stale_[slot] = 1;
    if (rates_[slot] < infinity) {
      stale_groups_.set(slot, rates_[slot]);
    } else {
      stale_others_.push_back(slot);
    }
  }

  /// Most are stale already, in no order that a processor could predict, so the rest are picked out without a branch.
  void mark_all_stale(std::span<const BottleneckGraph::Output> outputs) {
    work_ += outputs.size();
    if (fresh_.size() < outputs.size()) fresh_.resize(outputs.size());
    std::size_t count = 0;
    for (const BottleneckGraph::Output& output : outputs) {
      fresh_[count] = output.slot;
      count += 1U - is_stale_[output.slot];
    }
    for (const Slot slot : std::span(fresh_).first(count)) mark_stale(slot);
  }

  void set_rate(Slot slot, double rate) {
    rates_[slot] = rate;
    if (!std::exchange(constraints_[slot].has_new_rate, true)) with_new_rate_.push_back(slot);
  }

  /// Puts a new variable into the group that is likeliest to be its own.
  void place(std::uint32_t id) {
    Variable& variable = variables_[id];
    if (variable.members.empty() || variable.group != none) return;
    double least = infinity;
    Slot group = none;
    for (const Member& member : variable.members) {
      const double even_share = 1 / std::max(member.amount, constraints_[member.slot].all_amounts);
      const double guess = rates_[member.slot] < infinity ? rates_[member.slot] : even_share;
      if (guess * rate_tie >= least) continue;
      least = guess;
      group = member.slot;
    }
    if (rates_[group] == infinity) set_rate(group, least);
    move(id, group);
  }

  void move(std::uint32_t id, Slot group) {
    Variable& variable = variables_[id];
    work_ += variable.members.size();
    for (Member& member : variable.members) {
      if (variable.group != none) graph_.leave(member);
      graph_.join(member, group);
      mark_stale(member.slot);
    }
    variable.group = group;
    moved_.push_back(id);
  }

  /// Returns the load of these inputs, and the highest of their rates. Four sums run side by side.
  std::pair<double, double> load_and_fastest(std::span<const Input> inputs) const {
    std::array<double, 4> load{};
    std::array<double, 4> fastest{};
    const auto add = [&](std::size_t lane, const Input& input) {
      load[lane] += input.amount * rates_[input.group];
      fastest[lane] = std::max(fastest[lane], rates_[input.group]);
    };
    for (; inputs.size() >= load.size(); inputs = inputs.subspan(load.size())) {
      for (std::size_t lane = 0; lane < load.size(); ++lane) add(lane, inputs[lane]);
    }
    for (const Input& input : inputs) add(0, input);
    return {(load[0] + load[1]) + (load[2] + load[3]), std::ranges::max(fastest)};
  }

  /// Gives a constraint's group the highest rate that its inputs leave, or no variables if they do not fill it.
  void fill(Slot slot) {
    const std::span<const Input> inputs = graph_.inputs_of(slot);
    work_ += 1 + inputs.size();
    const double before = std::exchange(rates_[slot], 0);
    const auto [load, fastest] = load_and_fastest(inputs);
    rates_[slot] = before;
    const double own = graph_.own_amount(slot);
    if (own == 0 && load <= rate_tie) {
      rates_[slot] = infinity;
      watch_as_needed(slot, load);
      return;
    }
    double rate = own > 0 ? std::max(0.0, (1 - load) / own) : 0;
    if (fastest > rate * rate_tie) rate = take_over_faster(slot, own, rate);
    graph_.set_watched(slot, true);
    if (std::abs(rate - before) <= least_change * rate) return;
    set_rate(slot, rate);
    tell_outputs(slot);
  }

  /// Moves the variables that are too fast for a constraint into its group, and returns that group's rate. The load is
  /// concave in that rate, so each estimate is closer than the last, from below.
  double take_over_faster(Slot slot, double own, double rate) {
    faster_.clear();
    double left = 1;
    for (const Input& input : graph_.inputs_of(slot)) {
      if (input.group == slot) continue;
      if (rates_[input.group] > rate * rate_tie) {
        faster_.push_back(input);
      } else {
        left -= input.amount * rates_[input.group];
      }
    }
    for (std::size_t count = 0; count != faster_.size() || count == 0;) {
      count = faster_.size();
      work_ += count;
      double rising = own;
      for (const Input& input : faster_) rising += input.amount;
      rate = left / rising;
      if (count == 0) break;
      const auto is_slow = [&](const Input& input) { return rates_[input.group] <= rate * (own > 0 ? rate_tie : 1); };
      for (const Input& input : faster_) left -= is_slow(input) ? input.amount * rates_[input.group] : 0;
      std::erase_if(faster_, is_slow);
    }
    for (const Input& input : faster_) {
      for (const Member* member = graph_.members_of(input.edge); member != nullptr;)
        move(std::exchange(member, member->next)->variable, slot);
    }
    return rate;
  }

  /// For a constraint without a group. Its inputs may all rise in proportion until it is full.
  void watch_as_needed(Slot slot, double load) {
    const bool is_watched = load > (graph_.is_watched(slot) ? load_to_unwatch : load_to_watch);
    graph_.set_watched(slot, is_watched);
    if (is_watched) return;
    for (const Input& input : graph_.inputs_of(slot)) {
      double& least = constraints_[input.group].least_safe_rate;
      least = std::min(least, graph_.safe_rate(input.edge) = rates_[input.group] / load);
    }
  }

  void tell_outputs(Slot group) {
    mark_all_stale(graph_.watched_outputs(group));
    double& least = constraints_[group].least_safe_rate;
    if (rates_[group] <= least) return;
    // Those that are nearly due are renewed too, so that the rate must rise by a tenth before the next such pass.
    least = infinity;
    work_ += graph_.other_outputs(group).size();
    for (const BottleneckGraph::Output& output : graph_.other_outputs(group)) {
      const double safe_rate = graph_.safe_rate(output.edge);
      if (safe_rate < 1.1 * rates_[group]) {
        mark_stale(output.slot);
      } else {
        least = std::min(least, safe_rate);
      }
    }
  }

  void report() {
    clock_rates_.clear();
    for (const Slot slot : with_new_rate_) {
      constraints_[slot].has_new_rate = false;
      if (rates_[slot] < infinity) clock_rates_.push_back({slot, rates_[slot]});
    }
    with_new_rate_.clear();
    changes_.clear();
    for (const std::uint32_t id : moved_) {
      const Slot group = variables_[id].group;
      if (std::exchange(variables_[id].reported_group, group) == group) continue;
      const std::uint32_t limit = constraints_[group].id;
      changes_.push_back({id, {rates_[group], limit == none ? std::nullopt : std::optional(limit)}, group});
    }
    moved_.clear();
  }

  std::vector<Slot> slots_;  // by the caller's constraint, or `none` until a variable uses it
  BottleneckGraph graph_;
  std::vector<Variable> variables_;
  std::vector<Constraint> constraints_;  // by slot, as are the next two, which the inner loops read alone
  std::vector<double> rates_;            // of its group; infinite if it has none
  std::vector<std::uint8_t> is_stale_;   // whether it waits to be filled again

  IndexedHeap stale_groups_;        // by their rates
  std::vector<Slot> stale_others_;  // the stale constraints that had no group, which come last
  std::vector<std::uint32_t> added_;
  std::vector<std::uint32_t> moved_;
  std::vector<Slot> with_new_rate_;
  std::vector<Slot> fresh_;
  std::vector<Input> faster_;
  std::vector<Change> changes_;
  std::vector<ClockRate> clock_rates_;
  std::uint64_t work_ = 0;
};

}  // namespace

std::unique_ptr<RateSolver> make_incremental_solver(std::size_t constraints) {
  return std::make_unique<IncrementalSolver>(constraints);
}

}  // namespace podsim
