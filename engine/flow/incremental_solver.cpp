// Progressive filling again, but only where the last answer no longer holds.
//
// A level sweeps up from 0. Variables keep their old rates until the sweep proves them wrong, which happens in two
// ways: a constraint fills below a variable's rate and cuts it, or the constraint that held it has room at that rate
// and lets it rise. Either touches the variable's other constraints, which then wait in a heap for the level at which
// they next matter. Nothing that is settled below the level is disturbed again, so one sweep is exact.
#include <algorithm>
#include <limits>
#include <utility>

#include "engine/flow/indexed_heap.h"
#include "engine/flow/rate_solver.h"

namespace podsim {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

/// Levels this close count as one, so that rounding is not passed on as a change.
constexpr double rate_tie = 1 + 1e-11;

class IncrementalSolver final : public RateSolver {
 public:
  explicit IncrementalSolver(std::size_t constraints) : slots_(constraints, none) {}

  void add(std::uint32_t id, Demand demand) override {
    if (id >= variables_.size()) {
      variables_.resize(id + 1);
      states_.resize(id + 1);
    }
    drop_removed();
    Variable& variable = variables_[id];
    variable.cap = demand.cap;
    variable.slots.clear();
    for (const Use& use : demand.uses) {
      variable.slots.push_back(slot_of(use.constraint));
      constraints_[variable.slots.back()].members.push_back({id, use.amount});
      if (use.amount * demand.cap * rate_tie >= 1) variable.cap = infinity;  // this constraint always comes first
    }
    let_rise(id);
  }

  void remove(std::uint32_t id) override {
    states_[id] = {0, none};
    capped_.erase(id);
    for (const std::uint32_t slot : variables_[id].slots) {
      if (!std::exchange(constraints_[slot].has_removed, true)) with_removed_.push_back(slot);
      note_load_fell(slot);
    }
    variables_[id].slots.clear();
  }

  std::span<const Change> solve() override {
    drop_removed();
    for (level_ = 0; !with_load_risen_.empty() || !waiting_.empty() || !capped_.empty();) {
      for (const std::uint32_t slot : with_load_risen_) update_saturation(slot);
      with_load_risen_.clear();
      if (!capped_.empty() && capped_.least() <= waiting_.least()) {
        level_ = capped_.least();
        fix_rate(capped_.top().id, level_, none);
      } else if (!waiting_.empty()) {
        visit(waiting_.top().id);
      }
    }
    changes_.clear();
    for (const std::uint32_t id : changed_) {
      variables_[id].changed = false;
      const State& state = states_[id];
      changes_.push_back(
          {id, {state.rate, state.limit == none ? std::nullopt : std::optional(constraints_[state.limit].id)}});
    }
    changed_.clear();
    return changes_;
  }

 private:
  struct Member {
    std::uint32_t variable;
    double amount;
  };

  struct Constraint {
    std::vector<Member> members;
    double held_at = infinity;       // the rate of the variables that it holds
    double saturates_at = infinity;  // if those were free to rise
    std::uint32_t id = 0;
    bool load_rose = false;  // a member has begun to rise since those two were found
    bool load_fell = false;  // one has been cut or stopped, so they can only be higher
    bool has_removed = false;
  };

  struct Variable {
    std::vector<std::uint32_t> slots;
    double cap = infinity;
    bool changed = false;
  };

  struct State {
    double rate = 0;  // infinite while it rises
    std::uint32_t limit = none;
  };

  std::uint32_t slot_of(std::uint32_t constraint) {
    if (slots_[constraint] == none) {
      slots_[constraint] = static_cast<std::uint32_t>(constraints_.size());
      constraints_.push_back({.id = constraint});
    }
    return slots_[constraint];
  }

  /// In one pass for each constraint, however many of its members have left.
  void drop_removed() {
    for (const std::uint32_t slot : with_removed_) {
      constraints_[slot].has_removed = false;
      std::erase_if(constraints_[slot].members,
                    [&](const Member& member) { return variables_[member.variable].slots.empty(); });
    }
    with_removed_.clear();
  }

  void let_rise(std::uint32_t id) {
    states_[id] = {infinity, none};
    if (variables_[id].cap < infinity) capped_.set(id, variables_[id].cap);
    for (const std::uint32_t slot : variables_[id].slots) {
      if (!std::exchange(constraints_[slot].load_rose, true)) with_load_risen_.push_back(slot);
    }
  }

  void note_load_fell(std::uint32_t slot) {
    Constraint& constraint = constraints_[slot];
    constraint.load_fell = true;
    if (constraint.held_at < infinity && !waiting_.contains(slot)) waiting_.set(slot, constraint.held_at);
  }

  void fix_rate(std::uint32_t id, double rate, std::uint32_t limit) {
    states_[id] = {rate, limit};
    Variable& variable = variables_[id];
    if (variable.cap < infinity) capped_.erase(id);
    if (!std::exchange(variable.changed, true)) changed_.push_back(id);
    for (const std::uint32_t slot : variable.slots) {
      if (slot != limit) note_load_fell(slot);
    }
  }

  /// Finds where sum amount x min(level, rate) reaches 1, and files the constraint under the next level that matters.
  void update_saturation(std::uint32_t slot) {
    Constraint& constraint = constraints_[slot];
    constraint.load_rose = constraint.load_fell = false;
    constraint.held_at = infinity;
    double level = infinity;
    for (bool first = true;; first = false) {
      double left = 1;
      double rising = 0;
      double fastest = 0;
      for (const Member& member : constraint.members) {
        const State& state = states_[member.variable];
        if (state.limit == slot) constraint.held_at = state.rate;
        if (state.limit == slot || state.rate >= level) {
          rising += member.amount;
        } else {
          left -= member.amount * state.rate;
          fastest = std::max(fastest, state.rate);
        }
      }
      const double next = rising > 0 ? left / rising : first && left < 1 - rate_tie ? 0 : infinity;
      // The sum is concave, so after the first guess each is a closer one from below.
      if (!first && next <= level) break;
      level = next;
      if (first && level >= fastest) break;
    }
    constraint.saturates_at = std::max(level, level_);
    const double next_level = std::min(constraint.saturates_at, constraint.held_at);
    if (next_level < infinity) {
      waiting_.set(slot, next_level);
    } else {
      waiting_.erase(slot);
    }
  }

  void visit(std::uint32_t slot) {
    Constraint& constraint = constraints_[slot];
    if (constraint.load_fell) {
      update_saturation(slot);
      return;
    }
    level_ = std::max(level_, waiting_.least());
    if (constraint.saturates_at > constraint.held_at * rate_tie) {
      constraint.load_rose = true;  // it has already allowed for these
      for (const Member& member : constraint.members) {
        if (states_[member.variable].limit == slot) let_rise(member.variable);
      }
      constraint.load_rose = false;
      constraint.held_at = infinity;
      waiting_.set(slot, constraint.saturates_at);
      return;
    }
    waiting_.erase(slot);
    if (constraint.saturates_at * rate_tie < constraint.held_at) constraint.held_at = constraint.saturates_at;
    for (const Member& member : constraint.members) {
      if (states_[member.variable].rate > constraint.held_at * rate_tie)
        fix_rate(member.variable, constraint.held_at, slot);
    }
  }

  std::vector<std::uint32_t> slots_;     // by constraint, its place among those that have been used
  std::vector<Constraint> constraints_;  // by slot
  std::vector<Variable> variables_;
  std::vector<State> states_;  // apart from the rest, since the inner loop reads nothing else

  double level_ = 0;
  IndexedHeap waiting_;  // of slots
  IndexedHeap capped_;   // of rising variables
  std::vector<std::uint32_t> with_load_risen_;
  std::vector<std::uint32_t> with_removed_;
  std::vector<std::uint32_t> changed_;
  std::vector<Change> changes_;
};

}  // namespace

std::unique_ptr<RateSolver> make_incremental_solver(std::size_t constraints) {
  return std::make_unique<IncrementalSolver>(constraints);
}

}  // namespace podsim
