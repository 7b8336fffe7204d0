// The stages that start on all their chips together (Stage::waits_for_all). No node can tell another anything within a
// window, so they are settled between windows. One whose wait is shorter than a window may start up to that much late.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/packet/rank_tasks.h"

namespace podsim {

class StageBarriers {
 public:
  StageBarriers(const Program& program, const RankTasks& tasks);

  /// Takes in duties that have ended, and adds the starts that this allows, none of them before `earliest`.
  void release(std::span<const LocalEvent> ends, Picoseconds earliest, LocalEvents& starts);

 private:
  struct Barrier {
    std::uint32_t open_tasks = 0;
    std::uint32_t open_stages = 0;  // of those that it follows
    Picoseconds end = 0;
    Picoseconds ready = 0;
  };

  const Program& program_;
  const RankTasks& tasks_;
  std::vector<std::vector<StageId>> successors_;
  std::vector<Barrier> barriers_;  // by stage
};

}  // namespace podsim
