// The incremental rate solver: progressive filling, redone only where the last solution has stopped being right.
//
// A level sweeps up from 0. Variables keep their old rates until the sweep proves them wrong, which happens in two
// ways: a constraint saturates below a variable's rate and cuts it, or the constraint that limited the variable has
// spare capacity at that rate and lets it rise. Either change affects the variable's other constraints, which then wait
// in a heap for the level at which they next matter. No rate that is fixed below the level changes again, so one sweep
// is exact.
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
      // This constraint is reached before the cap.
      if (use.amount * demand.cap * rate_tie >= 1) variable.cap = infinity;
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
  /// A variable's use of a constraint.
  struct Member {
    std::uint32_t variable;
    double amount;
  };

  /// A constraint that some variable has used. Its index in `constraints_` is called its slot.
  struct Constraint {
    std::vector<Member> members;
    double held_at = infinity;       // the rate of the variables that it limits; infinite if it limits none
    double saturates_at = infinity;  // the level at which it would saturate if those were free to rise
    std::uint32_t id = 0;            // the caller's number for the constraint
    bool load_rose = false;          // whether a member has begun to rise since the two levels were found
    bool load_fell = false;          // whether a member has been cut or removed since, which can only raise them
    bool has_removed = false;        // whether `members` still lists a removed variable
  };

  /// The parts of a variable that the inner loop does not read.
  struct Variable {
    std::vector<std::uint32_t> slots;  // its constraints; empty once it is removed
    double cap = infinity;
    bool changed = false;  // whether it is in `changed_`
  };

  /// A variable's current solution.
  struct State {
    double rate = 0;             // infinite while it rises
    std::uint32_t limit = none;  // the slot of the constraint that limits it
  };

  std::uint32_t slot_of(std::uint32_t constraint) {
    if (slots_[constraint] == none) {
      slots_[constraint] = static_cast<std::uint32_t>(constraints_.size());
      constraints_.push_back({.id = constraint});
    }
    return slots_[constraint];
  }

  /// Erases removed variables from the constraints, in one pass for each constraint however many have left it.
  void drop_removed() {
    for (const std::uint32_t slot : with_removed_) {
      constraints_[slot].has_removed = false;
      std::erase_if(constraints_[slot].members,
                    [&](const Member& member) { return variables_[member.variable].slots.empty(); });
    }
    with_removed_.clear();
  }

  /// Frees a variable to rise with the level.
  void let_rise(std::uint32_t id) {
    states_[id] = {infinity, none};
    if (variables_[id].cap < infinity) capped_.set(id, variables_[id].cap);
    for (const std::uint32_t slot : variables_[id].slots) {
      if (!std::exchange(constraints_[slot].load_rose, true)) with_load_risen_.push_back(slot);
    }
  }

  /// Marks a constraint for another look, since the variables that it limits may be able to rise.
  void note_load_fell(std::uint32_t slot) {
    Constraint& constraint = constraints_[slot];
    constraint.load_fell = true;
    if (constraint.held_at < infinity && !waiting_.contains(slot)) waiting_.set(slot, constraint.held_at);
  }

  /// Stops a variable at `rate`, limited by the constraint in slot `limit`, or by its cap if that is `none`.
  void fix_rate(std::uint32_t id, double rate, std::uint32_t limit) {
    states_[id] = {rate, limit};
    Variable& variable = variables_[id];
    if (variable.cap < infinity) capped_.erase(id);
    if (!std::exchange(variable.changed, true)) changed_.push_back(id);
    for (const std::uint32_t slot : variable.slots) {
      if (slot != limit) note_load_fell(slot);
    }
  }

  /// Finds the level at which the sum of amount x min(level, rate) reaches 1, and queues the constraint for the next
  /// level at which it matters.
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
      // The sum is concave, so after the first estimate each one is closer, from below.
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

  /// Handles a constraint that the level has reached. It lets the variables that it limits rise if it has spare
  /// capacity, and otherwise cuts those that are too fast.
  void visit(std::uint32_t slot) {
    Constraint& constraint = constraints_[slot];
    if (constraint.load_fell) {
      update_saturation(slot);
      return;
    }
    level_ = std::max(level_, waiting_.least());
    if (constraint.saturates_at > constraint.held_at * rate_tie) {
      constraint.load_rose = true;  // keeps let_rise from queueing it: `saturates_at` allows for these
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

  std::vector<std::uint32_t> slots_;     // by the caller's constraint: its slot, or `none`
  std::vector<Constraint> constraints_;  // by slot
  std::vector<Variable> variables_;
  std::vector<State> states_;  // by variable; kept apart, since the inner loop reads nothing else

  double level_ = 0;
  IndexedHeap waiting_;                         // slots, by the level at which they next matter
  IndexedHeap capped_;                          // rising variables, by their caps
  std::vector<std::uint32_t> with_load_risen_;  // the slots with `load_rose`
  std::vector<std::uint32_t> with_removed_;     // the slots with `has_removed`
  std::vector<std::uint32_t> changed_;          // the variables whose rate has been fixed anew
  std::vector<Change> changes_;
};

}  // namespace

std::unique_ptr<RateSolver> make_incremental_solver(std::size_t constraints) {
  return std::make_unique<IncrementalSolver>(constraints);
}

}  // namespace podsim
