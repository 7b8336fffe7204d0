// Turns the exchanges of a training step into programs that the engine can run.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "collectives/program.h"
#include "workloads/training/work.h"

namespace podsim::training {

struct LoweredExchange {
  Program program;
  double alone_s = 0;  // its time with the healthy fabric to itself; 0 if overlap costs nothing, which spares a run
};

/// Lowers an exchange on the given chips, in consecutive groups of `group_size`.
using LowerCollective =
    std::function<LoweredExchange(const Exchange&, const std::vector<Chip>&, std::uint32_t group_size)>;

/// A cache of the program for each exchange in each pipeline stage. A program covers all of that stage's groups at
/// once.
class ExchangePrograms {
 public:
  /// An exchange's program, and the StageRepeat::stage_class of its first stage. Its later stages take the next
  /// classes. Classes below the plan's `pp` belong to the pipeline stages' delays.
  struct Entry : LoweredExchange {
    std::uint32_t first_class = 0;
    std::vector<StageId> last_stages;  // those that no other waits for
  };

  /// Rank r runs on `chips[r]`, or on chip r if `chips` is empty.
  ExchangePrograms(const Plan& plan, std::vector<Chip> chips, LowerCollective lower);

  /// Returns the program of `exchange` in pipeline stage `stage`, building it on first use.
  const Entry& of(const Exchange& exchange, std::uint32_t stage);

  /// Returns a delay of no length on all chips of a pipeline stage. Computation is modelled by copies of it.
  const Stage& delay_of(std::uint32_t stage) const { return delays_[stage]; }

 private:
  std::vector<Chip> chips_of(Group group, std::uint32_t stage) const;

  Plan plan_;
  std::vector<Chip> chips_;
  LowerCollective lower_;
  std::vector<Stage> delays_;  // by pipeline stage
  std::map<std::pair<Exchange, std::uint32_t>, Entry> entries_;
  std::uint32_t classes_;  // stage classes assigned so far
};

}  // namespace podsim::training
