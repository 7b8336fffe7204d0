#include "engine/flow/rate_solver.h"

#include <algorithm>
#include <map>

#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

struct Variable {
  std::vector<Use> uses;
  double cap = 0;
  Share share;
  std::optional<std::uint32_t> clock;
};

/// Checks max-min fairness: no link is overfull, and each variable is at its cap or has a saturated link on which no
/// other is faster.
void check_certificate(const std::map<std::uint32_t, Variable>& variables, std::uint32_t links) {
  std::vector<double> used(links);
  std::vector<double> fastest(links);
  for (const auto& entry : variables) {
    for (const Use& use : entry.second.uses) {
      used[use.constraint] += use.amount * entry.second.share.rate;
      fastest[use.constraint] = std::max(fastest[use.constraint], entry.second.share.rate);
    }
  }
  REQUIRE(std::ranges::max(used) <= 1 + 1e-9);
  for (const auto& entry : variables) {
    const Variable& variable = entry.second;
    const auto& limit = variable.share.limit;
    REQUIRE_THAT(variable.share.rate, near(limit ? fastest[*limit] : variable.cap));
    REQUIRE(variable.share.rate <= variable.cap * (1 + 1e-9));
    if (!limit) continue;
    REQUIRE_THAT(used[*limit], near(1));
    REQUIRE(std::ranges::count(variable.uses, *limit, &Use::constraint) == 1);
  }
}

void solve(RateSolver& solver, std::map<std::uint32_t, Variable>& variables) {
  for (const RateSolver::Change& change : solver.solve()) {
    variables.at(change.variable).share = change.share;
    variables.at(change.variable).clock = change.clock;
  }
  for (const RateSolver::ClockRate& change : solver.clock_rates()) {
    for (auto& entry : variables) {
      if (entry.second.clock == change.clock) entry.second.share.rate = change.rate;
    }
  }
}

Variable random_variable(Random& random, std::uint32_t links, bool with_ties) {
  Variable variable{.cap = random.pick({0.05, 0.3, 1000.0, 1000.0})};
  for (std::uint32_t link = random.below(links); link < links; link += 1 + random.below(links / 2)) {
    variable.uses.push_back({link, with_ties ? 1 : random.pick({0.01, 0.5, 1.0, 3.0})});
  }
  return variable;
}

}  // namespace

TEST_CASE("a capped stream leaves its share to the others", "[engine]") {
  // One link of capacity 12. The second stream has two connections on it, and the first wants only 1.5.
  const std::vector<Use> one{{0, 1.0 / 12}};
  const std::vector<Use> two{{0, 2.0 / 12}};
  for (const auto make : {make_batch_solver, make_incremental_solver}) {
    const auto solver = make(1);
    solver->add(0, {one, 1.5});
    solver->add(1, {two, 100});
    solver->add(2, {one, 100});
    const auto changes = solver->solve();
    CHECK(changes.size() == 3);
    for (const RateSolver::Change& change : changes) {
      CHECK_THAT(change.share.rate, near(change.variable == 0 ? 1.5 : 3.5));
      CHECK(change.share.limit.has_value() == (change.variable != 0));
    }
  }
}

TEST_CASE("as streams come and go, both solvers keep the max-min certificate", "[engine]") {
  for (std::uint32_t trial = 0; trial < 120; ++trial) {
    Random random(trial / 2);
    const std::uint32_t links = random.pick({3U, 12U, 40U});
    const auto solver = (trial % 2 == 0 ? make_batch_solver : make_incremental_solver)(links);
    std::map<std::uint32_t, Variable> variables;
    for (int step = 0; step < 40; ++step) {
      for (std::uint32_t changes = 1 + random.below(step == 0 ? 40 : 3); changes > 0; --changes) {
        const std::uint32_t id = random.below(60);
        if (variables.contains(id)) {
          solver->remove(id);
          variables.erase(id);
        } else {
          const Variable& added = variables[id] = random_variable(random, links, trial % 4 < 2);
          solver->add(id, {added.uses, added.cap});
        }
      }
      solve(*solver, variables);
      CAPTURE(trial, step);
      check_certificate(variables, links);
    }
  }
}

}  // namespace podsim::test
