// The barriers before stages that start on all their chips together (Stage::waits_for_all).
//
// No node can signal another within a window, so barriers are released between windows. A stage whose wait is shorter
// than a window may therefore start up to one window late.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/packet/host/rank_tasks.h"

namespace podsim {

/// Counts the tasks and the stages that each barrier still waits for.
class StageBarriers {
 public:
  StageBarriers(const Program& program, const RankTasks& tasks);

  /// Records the tasks that have ended, and adds to `starts` the start events that this allows, none before `earliest`.
  void release(std::span<const LocalEvent> ends, Picoseconds earliest, LocalEvents& starts);

 private:
  /// The progress of one stage, and of the stages that it depends on.
  struct Barrier {
    std::uint32_t open_tasks = 0;   // the stage's tasks that have not ended
    std::uint32_t open_stages = 0;  // the stages that it depends on and that have not ended
    Picoseconds end = 0;            // the latest end of its tasks so far
    Picoseconds ready = 0;          // the latest end of the stages that it depends on so far
  };

  const Program& program_;
  const RankTasks& tasks_;
  std::vector<std::vector<StageId>> successors_;  // by stage: the stages that depend on it
  std::vector<Barrier> barriers_;                 // by stage; empty if no stage has `waits_for_all`
};

}  // namespace podsim
